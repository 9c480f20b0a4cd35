package resources

import "strings"

// A Reservation is one level of a resource's reservations.
type Reservation struct {
	Role      string
	Static    bool
	Principal string
	Labels    string // key=value pairs, sorted, joined by commas
}

// Reservations is a stack of reservations, packed so that a [Kind] can be
// compared and be a map key. The empty stack is unreserved.
type Reservations string

// ASCII's record and unit separators, which no valid role contains.
const (
	levelMark = "\x1e"
	fieldMark = "\x1f"
)

// Push returns the stack refined by one more reservation.
func (s Reservations) Push(r Reservation) Reservations {
	static := ""
	if r.Static {
		static = "static"
	}
	return s + Reservations(levelMark+r.Role+fieldMark+static+fieldMark+r.Principal+fieldMark+r.Labels)
}

// Pop returns the stack without its most refined reservation.
func (s Reservations) Pop() Reservations {
	return s[:max(strings.LastIndex(string(s), levelMark), 0)]
}

// Top returns the most refined reservation, which is zero for an empty stack.
func (s Reservations) Top() Reservation {
	level := strings.TrimPrefix(string(s[len(s.Pop()):]), levelMark)
	role, level, _ := strings.Cut(level, fieldMark)
	static, level, _ := strings.Cut(level, fieldMark)
	principal, labels, _ := strings.Cut(level, fieldMark)
	return Reservation{role, static != "", principal, labels}
}

// Depth is the number of reservations. Above one, the resource is refined.
func (s Reservations) Depth() int { return strings.Count(string(s), levelMark) }

// Levels lists the reservations, the least refined first.
func (s Reservations) Levels() []Reservation {
	if s == "" {
		return nil
	}
	return append(s.Pop().Levels(), s.Top())
}

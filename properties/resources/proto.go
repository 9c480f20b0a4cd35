package resources

import (
	"fmt"
	"math"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
)

// maxScalar keeps sums of thousandths far from overflow.
const maxScalar = 1e13

// Milli rounds a scalar to thousandths, as Mesos does. Values too large to add safely are capped.
func Milli(value float64) int64 {
	return int64(math.Round(max(min(value, maxScalar), -maxScalar) * 1000))
}

// FromProto sums resources in either wire format, ignoring their allocation.
// It fails on a resource that is malformed, and still returns the sum of the others.
// Resources of type SET are left out.
func FromProto(list []mesos.Resource) (Set, error) {
	items := make([]Item, 0, len(list))
	var problem error
	for i := range list {
		item, err := itemFromProto(&list[i])
		if err != nil {
			problem = fmt.Errorf("resource %q: %w", list[i].Name, err)
			continue
		}
		items = append(items, item)
	}
	return sumOf(items), problem
}

func itemFromProto(r *mesos.Resource) (Item, error) {
	item := Item{Kind: Kind{Name: r.Name, Reservations: reservationsFromProto(r), Shared: r.Shared != nil}}
	if persistence := r.GetDisk().GetPersistence(); persistence != nil {
		item.Volume = Volume{persistence.ID, persistence.GetPrincipal(), r.Disk.GetVolume().GetContainerPath()}
	}
	switch {
	case r.GetType() == mesos.SCALAR && r.Scalar != nil:
		if value := r.Scalar.Value; value < 0 || math.IsNaN(value) || math.IsInf(value, 0) {
			return item, fmt.Errorf("%v is not an amount", value)
		}
		item.Milli = Milli(r.Scalar.Value)
	case r.GetType() == mesos.RANGES && r.Ranges != nil:
		var ranges Ranges
		for _, piece := range r.Ranges.Range {
			if piece.Begin > piece.End {
				return item, fmt.Errorf("range %d-%d is backwards", piece.Begin, piece.End)
			}
			ranges = append(ranges, Range{piece.Begin, piece.End})
		}
		item.Ranges = item.Ranges.union(ranges)
	case r.GetType() != mesos.SET:
		return item, fmt.Errorf("it has no value of type %v", r.GetType())
	}
	return item, nil
}

func reservationsFromProto(r *mesos.Resource) Reservations {
	var stack Reservations
	for i := range r.Reservations {
		info := &r.Reservations[i]
		static := info.GetType() == mesos.Resource_ReservationInfo_STATIC
		stack = stack.Push(Reservation{info.GetRole(), static, info.GetPrincipal(), labelsFromProto(info.Labels)})
	}
	if role := r.GetRole(); stack == "" && role != "*" {
		old := r.Reservation
		stack = stack.Push(Reservation{role, old == nil, old.GetPrincipal(), labelsFromProto(old.GetLabels())})
	}
	return stack
}

func labelsFromProto(labels *mesos.Labels) string {
	var pairs []string
	for _, label := range labels.GetLabels() {
		pairs = append(pairs, label.Key+"="+label.GetValue())
	}
	slices.Sort(pairs)
	return strings.Join(pairs, ",")
}

// A Format is one of the ways in which Mesos writes reservations.
type Format int

// The formats.
const (
	Refined  Format = iota // the reservations field
	Legacy                 // the role and reservation fields; refined resources stay in the new format
	Endpoint               // both at once, as the operator API answers
)

// Proto returns the set in a wire format, allocated to a role unless that is "".
func (s Set) Proto(format Format, allocatedTo string) []mesos.Resource {
	list := make([]mesos.Resource, len(s))
	for i, item := range s {
		list[i] = item.proto(format)
		if allocatedTo != "" {
			list[i].AllocationInfo = &mesos.Resource_AllocationInfo{Role: &allocatedTo}
		}
	}
	return list
}

func (i Item) proto(format Format) mesos.Resource {
	r := mesos.Resource{Name: i.Name}
	if len(i.Ranges) == 0 {
		r.Type, r.Scalar = mesos.SCALAR.Enum(), &mesos.Value_Scalar{Value: float64(i.Milli) / 1000}
	} else {
		r.Type, r.Ranges = mesos.RANGES.Enum(), &mesos.Value_Ranges{}
		for _, piece := range i.Ranges {
			r.Ranges.Range = append(r.Ranges.Range, mesos.Value_Range{Begin: piece.Begin, End: piece.End})
		}
	}
	if i.IsVolume() {
		r.Disk = &mesos.Resource_DiskInfo{
			Persistence: &mesos.Resource_DiskInfo_Persistence{ID: i.Volume.ID, Principal: optional(i.Volume.Principal)},
			Volume:      &mesos.Volume{ContainerPath: i.Volume.Path, Mode: mesos.RW.Enum()},
		}
	}
	if i.Shared {
		r.Shared = &mesos.Resource_SharedInfo{}
	}
	writeReservations(&r, i.Reservations.Levels(), format)
	return r
}

func writeReservations(r *mesos.Resource, levels []Reservation, format Format) {
	if format != Refined && len(levels) <= 1 {
		role := "*"
		for _, level := range levels {
			role = level.Role
			if !level.Static {
				r.Reservation = &mesos.Resource_ReservationInfo{
					Principal: optional(level.Principal), Labels: level.labels(),
				}
			}
		}
		r.Role = &role
		if format == Legacy {
			return
		}
	}
	for _, level := range levels {
		kind := mesos.Resource_ReservationInfo_DYNAMIC
		if level.Static {
			kind = mesos.Resource_ReservationInfo_STATIC
		}
		r.Reservations = append(r.Reservations, mesos.Resource_ReservationInfo{
			Type: &kind, Role: &level.Role, Principal: optional(level.Principal), Labels: level.labels(),
		})
	}
}

func (r Reservation) labels() *mesos.Labels {
	if r.Labels == "" {
		return nil
	}
	var labels mesos.Labels
	for pair := range strings.SplitSeq(r.Labels, ",") {
		key, value, _ := strings.Cut(pair, "=")
		labels.Labels = append(labels.Labels, mesos.Label{Key: key, Value: optional(value)})
	}
	return &labels
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

package historytest

import (
	"fmt"
	"regexp"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// Resources reads a list with spaces between its items, written much as violations print them:
//
//	cpus:4 ports:[31000-31099]   unreserved
//	mem(web):512                 reserved dynamically
//	mem(web,static):512          reserved statically
//	mem(web)(web/a):512          refined
//	disk(web)[v1]:64             a persistent volume
//	disk(web)[v1]<shared>:64     a shared one
func Resources(text string) []mesos.Resource { return parse(text).Proto(resources.Refined, "") }

var (
	itemPattern        = regexp.MustCompile(`^(\w+)((?:\(.+?\))*)(?:\[(.+)\])?(<shared>)?:(.+)$`)
	reservationPattern = regexp.MustCompile(`\((.+?)(,static)?\)`)
)

// parse keeps the items apart and in order, so that a list can name one twice.
func parse(text string) resources.Set {
	var items resources.Set
	for word := range strings.FieldsSeq(text) {
		items = append(items, parseItem(word))
	}
	return items
}

func parseItem(word string) resources.Item {
	match := itemPattern.FindStringSubmatch(word)
	if match == nil {
		panic(fmt.Sprintf("historytest: %q is not a resource such as cpus:4 or disk(web)[v1]:64", word))
	}
	name, reservations, volume, shared, amount := match[1], match[2], match[3], match[4], match[5]
	plain, err := resources.Parse(name + ":" + amount)
	if err != nil || len(plain) != 1 {
		panic(fmt.Sprintf("historytest: %q needs a positive amount, or ranges such as [31000-31099]", word))
	}
	item := plain[0]
	for _, level := range reservationPattern.FindAllStringSubmatch(reservations, -1) {
		item.Reservations = item.Reservations.Push(resources.Reservation{Role: level[1], Static: level[2] != ""})
	}
	if volume != "" {
		item.Volume = resources.Volume{ID: volume, Path: "data"}
	}
	item.Shared = shared != ""
	return item
}

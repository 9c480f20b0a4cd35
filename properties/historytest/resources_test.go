package historytest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/properties/historytest"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

func TestResourcesAreReadAsTheyArePrinted(t *testing.T) {
	for _, text := range []string{
		"cpus:0.5 ports:[1-2,5-5]", "mem(web):512", "mem(web)(web/a):1", "disk(web)[v1]:64", "disk(web)[v1]<shared>:64",
	} {
		if set, err := resources.FromProto(historytest.Resources(text)); err != nil || set.String() != text {
			t.Errorf("%s was read as %v (%v)", text, set, err)
		}
	}
}

func TestAReservationIsDynamicUnlessItSaysStatic(t *testing.T) {
	levels := historytest.Resources("mem(web,static)(web/a):1")[0].Reservations
	got := fmt.Sprintln(levels[0].GetRole(), levels[0].GetType(), levels[1].GetRole(), levels[1].GetType())
	if want := "web STATIC web/a DYNAMIC\n"; got != want {
		t.Errorf("the reservations are %q, want %q", got, want)
	}
}

func TestUnreadableResourcesPanicWithTheirText(t *testing.T) {
	for _, text := range []string{"cpus", "cpus:many", "cpus:0", "mem(web:1"} {
		t.Run(text, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, text) {
					t.Errorf("the panic is %q", got)
				}
			}()
			historytest.Resources(text)
		})
	}
}

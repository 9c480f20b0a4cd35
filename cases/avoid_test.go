package cases

import (
	"slices"
	"strings"
	"testing"
)

func TestAvoidingDropsStepsAndNotesStates(t *testing.T) {
	c := Case{Avoid: []string{volumeOfLongRole}, Steps: []Step{{Do: Subscribe}, {Do: Revive, Flaw: OneRole}}}
	got := c.Avoiding(func(label string) bool { return label == "revive/one-role" || label == shrinkBesideFreeDisk })
	if len(got.Steps) != 1 || !slices.Equal(got.Avoid, []string{shrinkBesideFreeDisk, volumeOfLongRole}) {
		t.Errorf("got %+v", got)
	}
}

func TestACaseAvoidsOnlyStatesThatExist(t *testing.T) {
	err := Case{Avoid: []string{"shrink-beside-disk"}, Steps: []Step{{Do: Subscribe}}}.Validate()
	if err == nil || !strings.Contains(err.Error(), shrinkBesideFreeDisk) {
		t.Errorf("got %v, want the nearest state named", err)
	}
}

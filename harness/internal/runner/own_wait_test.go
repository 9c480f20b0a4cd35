package runner

import (
	"cmp"
	"os"
	"testing"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The default executor exits a second after its last task, and no property of the catalogue waits for that.
func TestTheDriverWaitsForAUsersProperty(t *testing.T) {
	exits := properties.Property{ID: "own.executor-exits", Watch: func(c *properties.Checker) {
		properties.On(c, func(e model.TaskLaunched) {
			c.Await("lingers", func() bool { return e.Executor.Failure != nil }, "%v did not exit", e.Executor)
		})
	}}
	lab := configuredLab(t, cmp.Or(os.Getenv("MESOSCHECK_TARGET"), "sim"), cluster.Options{})
	lab.Properties = append(lab.Properties, exits)
	named, err := LoadCases([]string{"group-loses-a-task"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	o := playCleanly(t, lab, named[0])
	if step := o.Model.StepAt(o.Model.Executors[0].FailureAt); step.Number != 2 || o.Exercised[exits.ID] != 2 {
		t.Errorf("the exit was seen in step %d, and the property was exercised %d times",
			step.Number, o.Exercised[exits.ID])
	}
}

package properties_test

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/executor/calls"
)

var badUpdateRows = forEach(map[string]func(*mesos.TaskStatus){
	"staging":      func(s *mesos.TaskStatus) { s.State = mesos.TASK_STAGING.Enum() },
	"no uuid":      func(s *mesos.TaskStatus) { s.UUID = nil },
	"wrong source": func(s *mesos.TaskStatus) { s.Source = mesos.SOURCE_MASTER.Enum() },
}, func(name string, spoil func(*mesos.TaskStatus)) table {
	return twins("tasks.bad-updates-refused", "accepted", name, func(s *story, broken bool) {
		s.executing()
		status := s.Status(s.t, mesos.TASK_RUNNING)
		spoil(&status)
		s.e.Sends(*calls.Update(status)).Gets(pick(broken, 202, 400))
	})
})

package properties_test

import "slices"

// unreported shows a change that the operator's stream leaves out, by the names of two rows. The second is the miss.
func unreported(defect, nearMiss string) defectStory {
	return func(s *story, miss bool) {
		i := slices.IndexFunc(operatorRows, func(r row) bool { return r.name == pick(miss, nearMiss, defect) })
		operatorRows[i].tell(s, true)
	}
}

var operatorDefects = map[string]defectStory{
	"MESOS-9785": unreported("events lacks framework", "should not have agent"),
	"MC-13":      unreported("should not have agent", "events lacks framework"),
	"MC-26":      unreported("an end ahead of the updates", "events lacks framework"),
}

package wire

import (
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

func TestAForksEnumValuesLeaveTheRestOfAnEventReadable(t *testing.T) {
	var subscribed, update scheduler.Event
	for text, event := range map[string]*scheduler.Event{
		`{"type":"SUBSCRIBED","subscribed":{"framework_id":{"value":"QUOTA_V2"},` +
			`"master_info":{"id":"m","ip":4294967295,` +
			`"capabilities":[{"type":"AGENT_UPDATE"},{"type":"QUOTA_V2"}]}}}`: &subscribed,
		`{"type":"UPDATE","update":{"status":{"task_id":{"value":"t"},"state":"TASK_LOST",` +
			`"reason":"REASON_OF_A_FORK"}}}`: &update,
	} {
		if err := JSON.Decode([]byte(text), event); err != nil {
			t.Fatal(err)
		}
	}
	info := subscribed.Subscribed.MasterInfo
	if subscribed.Subscribed.FrameworkID.Value != "QUOTA_V2" || info.IP != 4294967295 || len(info.Capabilities) != 2 ||
		info.Capabilities[0].Type != mesos.MasterInfo_Capability_AGENT_UPDATE || info.Capabilities[1].Type != unnamed {
		t.Errorf("got %v", &subscribed)
	}
	if status := update.Update.Status; status.GetState() != mesos.TASK_LOST || status.GetReason() != unnamed {
		t.Errorf("got %v", &update)
	}
	if err := JSON.Decode([]byte(`{"type":"NEW","offers":7}`), new(scheduler.Event)); err == nil {
		t.Error("an unknown name hides a malformed member")
	}
}

package properties

import (
	"cmp"
	"fmt"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/allocator"
	"github.com/mesos/mesos-go/api/v1/lib/maintenance"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// listDiffers is [compareLists] for an error that reads on from the name of an answer. It also finds repeats.
func listDiffers(got, want []string) error {
	for _, item := range want {
		if !slices.Contains(got, item) {
			return Wrong("lacks %s", Fact("missing", item))
		}
	}
	for i, item := range got {
		if !slices.Contains(want, item) || slices.Index(got, item) != i {
			return Wrong("should not have %s", Fact("extra", item))
		}
	}
	return nil
}

// quotaStatusDiffers also compares the older form in which the guarantees are given once more.
func quotaStatusDiffers(c *Checker, r *master.Response) error {
	status := r.GetGetQuota().GetStatus()
	var configs, wantConfigs, guarantees, wantGuarantees []string
	for _, config := range status.Configs {
		if q := model.QuotaOf(config); !q.Empty() {
			configs = append(configs, fmt.Sprint(config.Role, " ", q))
		}
	}
	for _, info := range status.Infos {
		if err := illFormed("infos.guarantee", info.Guarantee, false); err != nil {
			return err
		}
		set, _ := resources.FromProto(info.Guarantee)
		for _, item := range set {
			guarantees = append(guarantees, guaranteeEntry(info.GetRole(), item.Name, item.Milli))
		}
		if c.Quota[info.GetRole()] != nil { // a role whose quota was taken away stays listed, with none
			guarantees = append(guarantees, info.GetRole()+" in infos")
		}
	}
	for _, role := range c.QuotaRoles() {
		wantConfigs = append(wantConfigs, fmt.Sprint(role, " ", c.Quota[role]))
		wantGuarantees = append(wantGuarantees, role+" in infos")
		for name, amount := range c.Quota[role].Guarantees {
			wantGuarantees = append(wantGuarantees, guaranteeEntry(role, name, amount))
		}
	}
	slices.Sort(wantGuarantees)
	return cmp.Or(listDiffers(configs, wantConfigs), listDiffers(guarantees, wantGuarantees))
}

func guaranteeEntry(role, name string, milli int64) string {
	return fmt.Sprintf("the guarantee of %s:%v for %s in infos", name, float64(milli)/1000, role)
}

// weightListDiffers leaves out the roles that the history has not weighed, since the master's flags may have.
// A weight of 1 is the default, and need not be listed.
func weightListDiffers(c *Checker, r *master.Response) error {
	var got, want []string
	for _, info := range r.GetGetWeights().GetWeightInfos() {
		if set, weighed := c.Weights[info.GetRole()]; weighed && (set != 1 || info.Weight != 1) {
			got = append(got, fmt.Sprintf("the weight %v of %s", info.Weight, info.GetRole()))
		}
	}
	for role := range where(c.WeightedRoles(), func(role string) bool { return c.Weights[role] != 1 }) {
		want = append(want, fmt.Sprintf("the weight %v of %s", c.Weights[role], role))
	}
	return listDiffers(got, want)
}

func anyScheduled(c *Checker) bool { return len(c.Scheduled(false))+len(c.Scheduled(true)) > 0 }

func scheduleDiffers(c *Checker, r *master.Response) error {
	entries := func(windows []maintenance.Window) (list []string) {
		for _, w := range windows {
			text := fmt.Sprintf(" from %d ns", w.Unavailability.Start.Nanoseconds)
			if length := w.Unavailability.Duration; length != nil {
				text += fmt.Sprintf(" for %d ns", length.Nanoseconds)
			}
			for _, id := range w.MachineIDs {
				list = append(list, model.MachineKey(id)+text)
			}
		}
		return list
	}
	got := r.GetGetMaintenanceSchedule().GetSchedule().Windows
	return listDiffers(entries(got), entries(slices.Concat(c.Scheduled(false), c.Scheduled(true))))
}

// An inverseAnswerer is a framework that has answered an inverse offer for a machine.
type inverseAnswerer struct{ framework, machine string }

type inverseAnswer = allocator.InverseOfferStatus_Status

func (r *reader) noteInverseAnswers(x *model.Exchange) {
	note := func(ids []mesos.OfferID, status inverseAnswer) {
		for _, id := range ids {
			sent := r.inverse[id.Value]
			if a := r.Agent(sent.GetAgentID().GetValue()); a != nil {
				key := inverseAnswerer{sent.FrameworkID.Value, model.MachineKey(a.Machine())}
				r.answers[key] = append(r.answers[key], status)
			}
		}
	}
	note(x.Call.GetAcceptInverseOffers().GetInverseOfferIDs(), allocator.InverseOfferStatus_ACCEPT)
	note(x.Call.GetDeclineInverseOffers().GetInverseOfferIDs(), allocator.InverseOfferStatus_DECLINE)
}

func (r *reader) maintenanceDiffers(status maintenance.ClusterStatus) error {
	var got, want []string
	var err error
	for _, m := range status.DrainingMachines {
		machine := model.MachineKey(m.ID)
		got = append(got, machine+" draining")
		for _, s := range m.Statuses {
			answered := slices.Contains(r.answers[inverseAnswerer{s.FrameworkID.Value, machine}], s.GetStatus())
			f := r.FrameworkWithID(s.FrameworkID.Value)
			err = cmp.Or(err, lacksIf(s.Status == nil, "the status of an answer"),
				wrongIf(f == nil || !answered && s.GetStatus() != allocator.InverseOfferStatus_UNKNOWN,
					"shows %v by %v for %s, which was not its answer",
					Fact("status", s.GetStatus()), named(s.FrameworkID.Value, f), machine))
		}
	}
	for _, id := range status.DownMachines {
		got = append(got, model.MachineKey(id)+" down")
	}
	for _, w := range r.Scheduled(false) {
		want = append(want, model.MachineKey(w.MachineIDs[0])+" draining")
	}
	for _, w := range r.Scheduled(true) {
		want = append(want, model.MachineKey(w.MachineIDs[0])+" down")
	}
	return cmp.Or(listDiffers(got, want), err)
}

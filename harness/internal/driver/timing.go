package driver

import "time"

// Timing holds every time limit of the driver. None of them is slept: each bounds a wait for an effect.
type Timing struct {
	Call    time.Duration // for the reply to one call
	Offer   time.Duration // for an offer that is owed
	Effect  time.Duration // for any other effect, which may need an agent to start a process
	Retry   time.Duration // more, for what the cluster may leave to its retry timer
	Ping    time.Duration // more, for what the cluster may leave until pings go missing
	Hurried time.Duration // replaces Effect when the outcome need not be proved
}

// TimingFor returns the limits for real Mesos or for the simulator inside this process, stretched by a factor.
func TimingFor(inProcess bool, scale float64) Timing {
	t := Timing{
		Call: 20 * time.Second, Offer: 5 * time.Second, Effect: 15 * time.Second,
		Retry: 45 * time.Second, Ping: 5 * time.Second, Hurried: 700 * time.Millisecond,
	}
	if inProcess {
		t = Timing{
			Call: 10 * time.Second, Offer: 500 * time.Millisecond, Effect: time.Second,
			Retry: 4 * time.Second, Ping: 4 * time.Second, Hurried: 60 * time.Millisecond,
		}
	}
	for _, limit := range []*time.Duration{&t.Call, &t.Offer, &t.Effect, &t.Retry, &t.Ping, &t.Hurried} {
		*limit = time.Duration(float64(*limit) * scale)
	}
	return t
}

// A wait expires only after this many barriers as well, so that a stalled machine does not count as a silent cluster.
const (
	patientBarriers = 15
	hurriedBarriers = 3
)

package eligibility

import (
	"slices"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

const (
	multiRole  = mesos.FrameworkInfo_Capability_MULTI_ROLE
	gpus       = mesos.FrameworkInfo_Capability_GPU_RESOURCES
	regions    = mesos.FrameworkInfo_Capability_REGION_AWARE
	refinement = mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT
	sharing    = mesos.FrameworkInfo_Capability_SHARED_RESOURCES
)

func framework(capabilities ...Capability) *mesos.FrameworkInfo {
	info := &mesos.FrameworkInfo{}
	for _, c := range capabilities {
		info.Capabilities = append(info.Capabilities, mesos.FrameworkInfo_Capability{Type: c})
	}
	return info
}

func parse(t *testing.T, text string) resources.Set {
	t.Helper()
	set, err := resources.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func inRegion(name string) *mesos.DomainInfo {
	domain := &mesos.DomainInfo_FaultDomain{}
	domain.Region.Name, domain.Zone.Name = name, name+"-a"
	return &mesos.DomainInfo{FaultDomain: domain}
}

func TestValidRole(t *testing.T) {
	for want, roles := range map[bool][]string{
		true: {"*", "web", "eng/web", "a-b", "...", "a*", "é", "a\bb"},
		false: {
			"", "/a", "a/", "a//b", ".", "a/..", "*/a", "a/*", "-a", "a/-b",
			"a b", "a\tb", "a\nb", "a\vb", "a\fb", "a\rb", "a\x7fb",
		},
	} {
		for _, role := range roles {
			if ValidRole(role) != want {
				t.Errorf("ValidRole(%q) is not %t", role, want)
			}
		}
	}
}

func TestRolesOf(t *testing.T) {
	for _, test := range []struct {
		info        *mesos.FrameworkInfo
		role        *string
		roles, want []string
	}{
		{framework(), nil, nil, []string{"*"}},
		{framework(), new("web"), nil, []string{"web"}},
		{framework(multiRole), nil, nil, nil},
		{framework(multiRole), nil, []string{"web", "db"}, []string{"web", "db"}},
	} {
		test.info.Role, test.info.Roles = test.role, test.roles
		if got := RolesOf(test.info); !slices.Equal(got, test.want) {
			t.Errorf("%v has the roles %q, want %q", test.info, got, test.want)
		}
	}
}

func TestMissing(t *testing.T) {
	filtering, atHome := Master{FiltersGPUs: true}, Master{Domain: inRegion("home")}
	for name, test := range map[string]struct {
		master Master
		info   *mesos.FrameworkInfo
		total  string
		domain *mesos.DomainInfo
		want   Capability
	}{
		"no gpus":           {filtering, framework(), "cpus:1", nil, 0},
		"gpus":              {filtering, framework(), "cpus:1;gpus:1", nil, gpus},
		"reserved gpus":     {filtering, framework(), "cpus:1;gpus(db):1", nil, gpus},
		"gpus, capable":     {filtering, framework(gpus), "gpus:1", nil, 0},
		"gpus, no filter":   {Master{}, framework(), "gpus:1", nil, 0},
		"no domain":         {atHome, framework(), "cpus:1", nil, 0},
		"the same region":   {atHome, framework(), "cpus:1", inRegion("home"), 0},
		"far away":          {atHome, framework(), "cpus:1", inRegion("far"), regions},
		"far away, capable": {atHome, framework(regions), "cpus:1", inRegion("far"), 0},
	} {
		got, missing := test.master.Missing(test.info, parse(t, test.total), test.domain)
		if got != test.want || missing != (test.want != 0) {
			t.Errorf("%s: got %v, %t, want %v", name, got, missing, test.want)
		}
	}
}

func TestVisible(t *testing.T) {
	refined := parse(t, "mem(eng):1")[0]
	refined.Reservations = refined.Reservations.Push(resources.Reservation{Role: "eng/web"})
	volume := parse(t, "disk(eng):1")[0]
	volume.Volume.ID, volume.Shared = "v", true
	all := parse(t, "cpus:1;cpus(eng):2").Plus(resources.Of(refined, volume))
	for _, test := range []struct {
		info       *mesos.FrameworkInfo
		role, want string
	}{
		{framework(refinement, sharing), "*", "cpus:1"},
		{framework(refinement, sharing), "engine", "cpus:1"},
		{framework(refinement), "eng", "cpus:1 cpus(eng):2"},
		{framework(), "eng/web", "cpus:1 cpus(eng):2"},
		{framework(refinement), "eng/web", "cpus:1 cpus(eng):2 mem(eng)(eng/web):1"},
		{framework(sharing), "eng/web", "cpus:1 cpus(eng):2 disk(eng)[v]<shared>:1"},
	} {
		if got := Visible(test.info, test.role, all).String(); got != test.want {
			t.Errorf("%v in role %s sees %s, want %s", test.info.Capabilities, test.role, got, test.want)
		}
	}
}

func TestMinimumOfTheMaster(t *testing.T) {
	for _, test := range []struct {
		flag, offer string
		want        bool
	}{
		{DefaultMinimum, "cpus:0.01", true},
		{DefaultMinimum, "mem:32", true},
		{DefaultMinimum, "cpus:0.009;mem:31;disk:100", false},
		{DefaultMinimum, "mem:16;mem(web):16", true},
		{"cpus:1;mem:32", "cpus:1", false},
		{"cpus:1;mem:32", "cpus:1;mem:32", true},
		{"ports:3", "ports:[1-2]", false},
		{"ports:3", "ports:[1-2,5-5]", true},
		{"ports:3", "ports:[0-18446744073709551615]", true},
		{"cpus:0|mem:32", "disk:1", true},
		{"|mem:32", "disk:1", false},
		{"", "disk:1", true},
		{"", "", false},
	} {
		if ParseMinimum(test.flag).Admits(parse(t, test.offer)) != test.want {
			t.Errorf("that %q admits %q is not %t", test.flag, test.offer, test.want)
		}
	}
}

func TestAFrameworksOwnMinimumReplacesTheMasters(t *testing.T) {
	asking := func(alternatives ...mesos.OfferFilters_ResourceQuantities) mesos.OfferFilters {
		own := &mesos.OfferFilters_MinAllocatableResources{Quantities: alternatives}
		return mesos.OfferFilters{MinAllocatableResources: own}
	}
	fourCPUs := mesos.OfferFilters_ResourceQuantities{Quantities: map[string]mesos.Value_Scalar{"cpus": {Value: 4}}}
	info := &mesos.FrameworkInfo{OfferFilters: map[string]mesos.OfferFilters{
		"large": asking(fourCPUs), "any": asking(), "unset": {},
	}}
	for _, test := range []struct {
		role, offer string
		want        bool
	}{
		{"large", "cpus:4", true},
		{"large", "cpus:3;mem:4096", false},
		{"any", "disk:1", true},
		{"unset", "disk:1", false},
		{"other", "disk:1", false},
		{"other", "cpus:3", true},
	} {
		if ParseMinimum(DefaultMinimum).For(info, test.role).Admits(parse(t, test.offer)) != test.want {
			t.Errorf("that role %s takes %q is not %t", test.role, test.offer, test.want)
		}
	}
}

var agent = Attributes(&mesos.AgentInfo{Hostname: "db-1", Domain: inRegion("home"), Attributes: []mesos.Attribute{
	{Name: "rack", Type: mesos.TEXT, Text: &mesos.Value_Text{Value: "r1"}},
	{Name: "rack", Type: mesos.TEXT, Text: &mesos.Value_Text{Value: "r2"}},
	{Name: "floor", Type: mesos.SCALAR, Scalar: &mesos.Value_Scalar{Value: 3}},
}})

func TestOneConstraint(t *testing.T) {
	for _, test := range []struct {
		attribute, test, value string
		want, invalid          bool
	}{
		{"rack", "exists", "", true, false},
		{"ssd", "exists", "", false, false},
		{"floor", "not_exists", "", false, false},
		{"ssd", "not_exists", "", true, false},
		{"rack", "text_equals", "r1", true, false},
		{"rack", "text_equals", "r2", false, false},
		{"ssd", "text_equals", "", false, false},
		{"floor", "text_equals", "9", true, false},
		{"rack", "text_not_equals", "r1", false, false},
		{"ssd", "text_not_equals", "r1", true, false},
		{"floor", "text_not_equals", "3", true, false},
		{"rack", "text_matches", "r", false, false},
		{"rack", "text_matches", "1", false, false},
		{"rack", "text_matches", "r|r1", true, false},
		{"rack", "text_matches", "r.*?", true, false},
		{"ssd", "text_matches", ".*", false, false},
		{"ssd", "text_not_matches", ".*", true, false},
		{"floor", "text_not_matches", ".*", true, false},
		{Pseudo + "HOSTNAME", "text_matches", `db-\d`, true, false},
		{Pseudo + "REGION", "text_not_matches", "ho.*", false, false},
		{Pseudo + "ZONE", "text_equals", "home-a", true, false},
		{"HOSTNAME", "exists", "", false, false},
		{"ssd", "", "", true, false},
		{"ssd", "text_matches", "(", true, true},
		{"ssd", "text_matches", "a)(b", true, true},
	} {
		c := history.Constraint{Attribute: test.attribute, Test: test.test, Value: test.value}
		compiled, err := Compile([][]history.Constraint{{c}})
		if got := compiled.Admits(agent); got != test.want || (err != nil) != test.invalid {
			t.Errorf("%+v: admitted is %t, and the error %v", test, got, err)
		}
	}
}

func TestAnAgentMustMeetAllOfOneGroup(t *testing.T) {
	yes := history.Constraint{Attribute: "rack", Test: "exists"}
	no := history.Constraint{Attribute: "ssd", Test: "exists"}
	for _, test := range []struct {
		groups [][]history.Constraint
		want   bool
	}{
		{nil, true},
		{[][]history.Constraint{{yes, yes}}, true},
		{[][]history.Constraint{{yes, no}}, false},
		{[][]history.Constraint{{no}, {yes}}, true},
		{[][]history.Constraint{{no}, {no, yes}}, false},
	} {
		compiled, err := Compile(test.groups)
		if err != nil || compiled.Admits(agent) != test.want {
			t.Errorf("that %v admits the agent is not %t (%v)", test.groups, test.want, err)
		}
	}
}

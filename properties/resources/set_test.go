package resources

import (
	"flag"
	"os"
	"slices"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still override it
	os.Exit(m.Run())
}

var kinds = []Kind{
	{Name: "cpus"}, {Name: "mem"},
	{Name: "cpus", Reservations: Reservations("").Push(Reservation{Role: "a", Static: true})},
	{Name: "cpus", Reservations: Reservations("").Push(Reservation{Role: "a", Principal: "p", Labels: "k=v"})},
	{Name: "cpus", Reservations: Reservations("").Push(Reservation{Role: "a"}).Push(Reservation{Role: "a/b"})},
}

// A model counts each thousandth of a kind, and each port, by itself.
type model struct {
	scalars map[Kind]int64
	ports   [40]bool
}

func drawModel(t *rapid.T) model {
	m := model{scalars: map[Kind]int64{}}
	for _, k := range kinds {
		m.scalars[k] = rapid.Int64Range(0, 3000).Draw(t, "amount")
	}
	for i := range m.ports {
		m.ports[i] = rapid.Bool().Draw(t, "port")
	}
	return m
}

func (m model) set() Set {
	var items []Item
	for k, milli := range m.scalars {
		items = append(items, Item{Kind: k, Milli: milli})
	}
	for port, has := range m.ports {
		if has {
			items = append(items, Item{Kind: Kind{Name: "ports"}, Ranges: Ranges{{uint64(port), uint64(port)}}})
		}
	}
	return Of(items...)
}

func (m model) with(o model, scalar func(a, b int64) int64, port func(a, b bool) bool) Set {
	out := model{scalars: map[Kind]int64{}}
	for _, k := range kinds {
		out.scalars[k] = scalar(m.scalars[k], o.scalars[k])
	}
	for i := range out.ports {
		out.ports[i] = port(m.ports[i], o.ports[i])
	}
	return out.set()
}

func TestArithmeticAgreesWithCounting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawModel(t), drawModel(t)
		beyond := a.with(b, func(x, y int64) int64 { return max(x-y, 0) }, func(x, y bool) bool { return x && !y })
		var stock Stock
		stock.Fill(b.set())
		stock.Fill(a.set())
		stock.Take(b.set())
		for name, pair := range map[string][2]Set{
			"Take": {stock.Left(), beyond},
			"Of":   {Of(slices.Concat(a.set(), b.set())...), a.set().Plus(b.set())},
			"Plus": {a.set().Plus(b.set()), a.with(b, func(x, y int64) int64 { return x + y }, func(x, y bool) bool {
				return x || y
			})},
			"Beyond": {a.set().Beyond(b.set()), beyond},
			"Common": {
				a.set().Common(b.set()),
				a.with(b, func(x, y int64) int64 { return min(x, y) }, func(x, y bool) bool { return x && y }),
			},
		} {
			if !pair[0].Equal(pair[1]) {
				t.Fatalf("%s of %v and %v is %v, want %v", name, a.set(), b.set(), pair[0], pair[1])
			}
		}
		if _, ok := b.set().Minus(a.set()); ok != (len(beyond) == 0) || !a.set().Contains(beyond) {
			t.Fatalf("Contains is wrong about %v and %v", a.set(), b.set())
		}
	})
}

func TestEveryWireFormatReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		volume := Kind{
			Name: "disk", Reservations: kinds[3].Reservations,
			Volume: Volume{"v", "p", "path"}, Shared: rapid.Bool().Draw(t, "shared"),
		}
		set := drawModel(t).set().Plus(Of(Item{Kind: volume, Milli: 64000}))
		for _, format := range []Format{Refined, Legacy, Endpoint} {
			if got, err := FromProto(set.Proto(format, "a")); err != nil || !got.Equal(set) {
				t.Fatalf("format %d turned %v into %v: %v", format, set, got, err)
			}
		}
	})
}

func TestVolumesCountOnlyWhole(t *testing.T) {
	volume := Kind{Name: "disk", Volume: Volume{ID: "v"}}
	whole, half := Of(Item{Kind: volume, Milli: 64}), Of(Item{Kind: volume, Milli: 32})
	if whole.Contains(half) || !whole.Contains(whole) {
		t.Error("a volume must contain itself, and no part of itself")
	}
	volume.Shared = true
	if shared := Of(Item{Kind: volume, Milli: 64}); !shared.Plus(shared).Equal(shared) {
		t.Error("a shared volume was doubled")
	}
}

func TestText(t *testing.T) {
	set, err := Parse(" cpus:0.1; cpus : 0.2;mem(web):512;ports:[5-6, 1-4];")
	if want := "cpus:0.3 ports:[1-6] mem(web):512"; err != nil || set.String() != want {
		t.Errorf("got %v, %v; want %s", set, err, want)
	}
	for _, bad := range []string{"cpus", "cpus:-1", "cpus:NaN", "ports:[9-1]", "cpus():1"} {
		if _, err := Parse(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
	_, err = FromProto([]mesos.Resource{
		{Name: "cpus", Type: mesos.SCALAR.Enum(), Scalar: &mesos.Value_Scalar{Value: -1}},
	})
	if err == nil {
		t.Error("a negative scalar was accepted")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(" cpus:0.1; mem(web):512;ports:[5-6, 1-4];")
	f.Fuzz(func(t *testing.T, text string) {
		set, err := Parse(text)
		if err != nil {
			return
		}
		if !set.Contains(set) || len(set.Beyond(set)) > 0 || !Of(set...).Equal(set) {
			t.Errorf("%q gives the malformed set %#v", text, set)
		}
	})
}

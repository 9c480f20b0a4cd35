package properties_test

import (
	"bytes"
	"testing"

	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// BenchmarkJudge judges every recorded history, from memory and from its JSON Lines.
func BenchmarkJudge(b *testing.B) {
	all, records := recordings(b), 0
	texts := make([]bytes.Buffer, len(all))
	for i, h := range all {
		if records += len(h); h.Write(&texts[i]) != nil {
			b.Fatal("a recording cannot be written")
		}
	}
	for name, get := range map[string]func(int) (history.History, error){
		"memory": func(i int) (history.History, error) { return all[i], nil },
		"text":   func(i int) (history.History, error) { return history.Read("h", bytes.NewReader(texts[i].Bytes())) },
	} {
		b.Run(name, func(b *testing.B) {
			catalogue := properties.Catalogue()
			for b.Loop() {
				for i := range all {
					h, err := get(i)
					if err != nil {
						b.Fatal(err)
					}
					properties.Replay(h, catalogue).Judgement()
				}
			}
			b.ReportMetric(float64(records*b.N)/b.Elapsed().Seconds(), "records/s")
		})
	}
}

package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

func TestCertifyAndVerifyExitStatuses(t *testing.T) {
	part, empty := filepath.Join(t.TempDir(), "part"), t.TempDir()
	if err := os.WriteFile(filepath.Join(empty, "notes"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args   []string
		status int
		output string
	}{
		{[]string{"certify", "--target=sim", "--shard=1/2"}, report.ExitUsage, "--shard needs --seed"},
		{[]string{"certify", "--target=sim", "--seed=1"}, report.ExitUsage, "the plan's fixed seed"},
		{[]string{"certify", "--target=sim", "--skip=maintenance.*"}, report.ExitUsage, "unknown flag"},
		{[]string{"certify", "--target=sim", "--out", empty}, report.ExitUsage, "is not empty"},
		{[]string{"verify", empty}, report.ExitUsage, "not a bundle"},
		{
			[]string{
				"certify", "--target=sim", "--seed=2", "--shard=200/200",
				"--time-scale=4", "--vendor=A\x1bB", "--out", part,
			}, report.ExitInconclusive, "by A?B",
		},
		{[]string{"verify", part}, report.ExitFailed, "only shard 200/200"},
		{[]string{"merge", part, "--out", t.TempDir()}, report.ExitUsage, "shard 1/200 is missing"},
	} {
		var output strings.Builder
		root := rootCommand()
		root.SetArgs(c.args)
		root.SetOut(&output)
		root.SetErr(&output)
		if status := execute(t.Context(), root); status != c.status || !strings.Contains(output.String(), c.output) {
			t.Errorf("%q exits %d, want %d and %q:\n%s", c.args, status, c.status, c.output, &output)
		}
	}
}

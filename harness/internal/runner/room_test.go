package runner

import "testing"

func TestRoomFollowsCoresAndMemory(t *testing.T) {
	for _, tc := range []struct {
		cores  int
		memory uint64
		want   room
	}{{2, 0, room{4, 12}}, {2, 16 << 30, room{4, 12}}, {64, 256 << 30, room{16, 12}}, {64, 2 << 30, room{2, 4}}, {8, 100 << 20, room{1, 1}}} {
		if got := roomFor(tc.cores, tc.memory); got != tc.want {
			t.Errorf("%d cores and %d MiB give %+v, want %+v", tc.cores, tc.memory>>20, got, tc.want)
		}
	}
}

package clock

import (
	"testing"
	"time"
)

func TestNowFollowsASleep(t *testing.T) {
	const pause = 20 * time.Millisecond
	start := Now()
	time.Sleep(pause)
	if took := Now() - start; took < pause/2 {
		t.Errorf("a sleep of %v took %v", pause, took)
	}
}

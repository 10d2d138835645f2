package notify

import (
	"bufio"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"testing"
)

func TestStuckLoggerNeverBlocksTheDriver(t *testing.T) {
	var hub Hub
	r, w := io.Pipe() // stuck until it is read
	key := hub.Subscribe(slog.New(slog.NewTextHandler(w, nil)))
	for i := range 10 * backlog {
		hub.Broadcast(slog.LevelWarn, strconv.Itoa(i))
	}
	go func() {
		hub.Unsubscribe(key)
		w.CloseWithError(nil)
	}()

	n := 0
	for lines := bufio.NewScanner(r); lines.Scan(); n++ {
		if n < backlog && !strings.HasSuffix(lines.Text(), "text="+strconv.Itoa(n)) {
			t.Errorf("message %d is %q", n, lines.Text())
		}
	}
	if n < backlog || n > backlog+1 {
		t.Errorf("%d messages arrived, want the backlog of %d and at most one more", n, backlog)
	}
}

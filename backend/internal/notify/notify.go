// Package notify carries a driver's messages from its callbacks to loggers.
//
// A process has few callback slots and never gets one back, so each driver has
// one callback, which finds the logger by a number. A callback must neither
// block nor call the driver, and a logger may do both, so it runs elsewhere.
//
// The package imports nothing else of this module.
package notify

import (
	"context"
	"log/slog"
	"sync"
)

// backlog is how many messages may wait for one logger. More are dropped.
const backlog = 256

// A Key names a subscription. It is never zero, and is not used again.
type Key uintptr

// A Hub holds the subscriptions to one driver. Its zero value is ready for use.
type Hub struct {
	mu      sync.Mutex
	last    Key
	inboxes map[Key]*inbox
}

type inbox struct {
	messages chan message
	drained  chan struct{}
}

type message struct {
	level slog.Level
	text  string
}

// Subscribe starts to pass messages to logger, in order.
func (h *Hub) Subscribe(logger *slog.Logger) Key {
	in := &inbox{messages: make(chan message, backlog), drained: make(chan struct{})}
	go func() {
		defer close(in.drained)
		for m := range in.messages {
			logger.Log(context.Background(), m.level, "driver notification", "text", m.text)
		}
	}()

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.inboxes == nil {
		h.inboxes = map[Key]*inbox{}
	}
	h.last++
	h.inboxes[h.last] = in
	return h.last
}

// Unsubscribe ends a subscription, and waits until its logger has every
// message that was posted.
func (h *Hub) Unsubscribe(key Key) {
	h.mu.Lock()
	in := h.inboxes[key]
	delete(h.inboxes, key)
	h.mu.Unlock()
	close(in.messages)
	<-in.drained
}

// Post sends a message to one subscription, if that still exists.
func (h *Hub) Post(key Key, level slog.Level, text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if in, ok := h.inboxes[key]; ok {
		in.offer(message{level, text})
	}
}

// Broadcast sends a message to all subscriptions.
func (h *Hub) Broadcast(level slog.Level, text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, in := range h.inboxes {
		in.offer(message{level, text})
	}
}

func (in *inbox) offer(m message) {
	select {
	case in.messages <- m:
	default:
	}
}

package transport

import (
	"bytes"
	"context"
	"slices"
	"sync"
)

// eagerBytes is the most that a send leaves for a receive that is yet to come. A
// longer one waits, as it would in MPI.
const eagerBytes = 4 << 10

// A mailbox holds the requests for one rank that have not met their match.
type mailbox struct {
	sync.Mutex
	sends, receives []waiting
}

type waiting struct {
	from int
	*Request
}

type local struct {
	rank  int
	boxes []mailbox
}

// Local returns the ends for some ranks in this process.
func Local(ranks int) []Transport {
	ends, boxes := make([]Transport, ranks), make([]mailbox, ranks)
	for rank := range ends {
		ends[rank] = local{rank, boxes}
	}
	return ends
}

func (l local) Rank() int                 { return l.rank }
func (l local) Size() int                 { return len(l.boxes) }
func (local) Close(context.Context) error { return nil }

func (l local) Post(r *Request) {
	if r.Receives {
		if send := l.boxes[l.rank].receive(r); send != nil {
			deliver(r, send)
		}
	} else if receive := l.boxes[r.Peer].send(l.rank, r); receive != nil {
		deliver(receive, r)
	}
}

func deliver(receive, send *Request) {
	copy(receive.Data, send.Data)
	receive.Finish(nil)
	send.Finish(nil)
}

// receive returns the send that r matches, or else keeps r.
func (m *mailbox) receive(r *Request) *Request {
	m.Lock()
	defer m.Unlock()
	send := take(&m.sends, r.Peer, r.Tag)
	if send == nil {
		m.receives = append(m.receives, waiting{r.Peer, r})
	}
	return send
}

// send returns the receive that r matches, or else keeps r or its data.
func (m *mailbox) send(from int, r *Request) *Request {
	m.Lock()
	defer m.Unlock()
	if receive := take(&m.receives, from, r.Tag); receive != nil {
		return receive
	}
	if len(r.Data) <= eagerBytes {
		defer r.Finish(nil)
		r = &Request{Tag: r.Tag, Data: bytes.Clone(r.Data), Done: make(chan struct{})}
	}
	m.sends = append(m.sends, waiting{from, r})
	return nil
}

// take removes and returns the first request of a list that matches, if any does.
func take(list *[]waiting, from, tag int) *Request {
	i := slices.IndexFunc(*list, func(w waiting) bool { return w.Tag == tag && (w.from == from || w.from == Any || from == Any) })
	if i < 0 {
		return nil
	}
	r := (*list)[i].Request
	*list = slices.Delete(*list, i, i+1)
	return r
}

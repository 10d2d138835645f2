// Package transport says what package cluster needs of MPI: messages of bytes between
// numbered ranks. It also carries them between ranks in one process.
//
// It imports nothing of this module.
package transport

import "context"

// Any is the peer of a receive that takes a message from any rank. Nobody is taken to be in
// a hurry for it.
const Any = -1

// A Transport is one rank's end. Messages from one rank with one tag arrive in order.
type Transport interface {
	Rank() int
	Size() int
	// Post starts a request, and never blocks.
	Post(*Request)
	// Close gives up the requests that are left. All ranks call it, and it may wait for them.
	Close(context.Context) error
}

// A Request sends or receives one message, which must be no longer than the receiver's Data.
type Request struct {
	Peer, Tag int
	Receives  bool
	Data      []byte // is the transport's until Done is closed, which may be never

	Done chan struct{}
	Err  error // is set before Done is closed
}

// Send starts to send data.
func Send(t Transport, to, tag int, data []byte) *Request {
	return post(t, &Request{Peer: to, Tag: tag, Data: data})
}

// Recv starts to receive into data.
func Recv(t Transport, from, tag int, data []byte) *Request {
	return post(t, &Request{Peer: from, Tag: tag, Data: data, Receives: true})
}

func post(t Transport, r *Request) *Request {
	r.Done = make(chan struct{})
	t.Post(r)
	return r
}

// Ended reports whether Done is closed.
func (r *Request) Ended() bool {
	select {
	case <-r.Done:
		return true
	default:
		return false
	}
}

// Finish ends r.
func (r *Request) Finish(err error) {
	r.Err = err
	close(r.Done)
}

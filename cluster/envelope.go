package cluster

import (
	"bytes"
	"crypto/sha256"
	"fmt"

	"github.com/lockstep-go/lockstep/cluster/internal/transport"
)

// An envelope goes ahead of each message, and says which call it belongs to and how long it
// is. The receiver takes the message only if it would have written the same.
type envelope struct{ peer, size int }

// On the wire an envelope is a hash of its text, and as much of the text as fits.
const envelopeBytes = 256

func (k *call) seal(e envelope) []byte {
	text := fmt.Appendf(nil, "%s, with a message of %d bytes", k.what, e.size)
	hash, data := sha256.Sum256(text), make([]byte, envelopeBytes)
	copy(data[copy(data, hash[:]):], text)
	return data
}

// announce sends the envelopes of some messages, and checks those of others.
func (k *call) announce(out, in []envelope) bool {
	if !k.OK() {
		return false
	}
	m := k.comm.member
	var received, sent []*transport.Request
	for _, e := range in {
		received = append(received, m.Recv(e.peer, k.tag, make([]byte, envelopeBytes)))
	}
	for _, e := range out {
		sent = append(sent, m.Send(e.peer, k.tag, k.seal(e)))
	}
	text := func(data []byte) []byte { return bytes.TrimRight(data[sha256.Size:], "\x00") }
	for i, e := range in {
		if !k.wait(received[i]) {
			return false
		}
		theirs, ours := received[i].Data, k.seal(e)
		k.Require(bytes.Equal(theirs, ours), "the ranks disagree: rank %d has %s; rank %d has %s", e.peer, text(theirs), k.rank, text(ours))
	}
	return k.wait(sent...)
}

func (k *call) wait(requests ...*transport.Request) bool {
	return k.OK() && k.Note(k.comm.member.Wait(k.ctx, requests...))
}

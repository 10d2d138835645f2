package cluster

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"

	"github.com/lockstep-go/lockstep/cluster/internal/member"
)

// An envelope goes ahead of each message, and says which call it belongs to and how long it
// is. The receiver takes the message only if it would have written the same.
type envelope struct{ peer, size int }

// On the wire an envelope is the size, a hash of the call's text, and as much of that text as fits.
const (
	hashAt        = 8
	textAt        = hashAt + sha256.Size
	envelopeBytes = 256
)

// seal returns what all envelopes of the call have after their sizes.
func (k *call) seal() []byte {
	if k.sealed == nil {
		hash := sha256.Sum256([]byte(k.what))
		k.sealed = append(hash[:], k.what[:min(len(k.what), envelopeBytes-textAt)]...)
	}
	return k.sealed
}

// An announcement is some envelopes under way. The messages that go out may follow theirs at
// once. Those that come in are received only after [call.verify].
type announcement struct {
	in       []envelope
	requests []member.Request // for those of in, and then the others
}

// announce starts to send the envelopes of some messages, and to receive those of others.
func (k *call) announce(out, in []envelope) announcement {
	if !k.OK() {
		return announcement{}
	}
	a := announcement{in, make([]member.Request, 0, len(in)+len(out))}
	for _, e := range in {
		a.requests = append(a.requests, k.lane.Recv(e.peer, make([]byte, envelopeBytes)))
	}
	for _, e := range out {
		data := binary.LittleEndian.AppendUint64(make([]byte, 0, hashAt+len(k.seal())), uint64(e.size))
		a.requests = append(a.requests, k.lane.Send(e.peer, append(data, k.seal()...)))
	}
	return a
}

// verify checks the envelopes that come in, and waits for those that go out.
func (k *call) verify(a announcement) bool {
	for i, e := range a.in {
		if !k.wait(a.requests[i]) {
			return false
		}
		theirs := a.requests[i].Data
		if size := int(binary.LittleEndian.Uint64(theirs)); size != e.size || !bytes.HasPrefix(theirs[hashAt:], k.seal()) {
			return k.Require(false, "the ranks disagree: rank %d has %s, with a message of %d bytes; rank %d has %s, with a message of %d bytes",
				e.peer, bytes.TrimRight(theirs[textAt:], "\x00"), size, k.rank, k.seal()[sha256.Size:], e.size)
		}
	}
	return k.wait(a.requests[len(a.in):]...)
}

func (k *call) wait(requests ...member.Request) bool {
	return k.OK() && k.Note(k.lane.Wait(k.ctx, requests...))
}

package cluster

import (
	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster/internal/member"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/runtime/bridge"
)

// A message is device memory on its way to or from another rank.
type message struct {
	peer int
	data *lockstep.Buffer[byte]
	host []byte // the memory of data, if that is part of a stage
}

// slice returns bytes lo to hi-1 of m, as a message for a peer.
func (m message) slice(j *job.Job, peer, lo, hi int) message {
	part := message{peer: peer, data: job.Slice(j, m.data, lo, hi)}
	if m.host != nil {
		part.host = m.host[lo:hi]
	}
	return part
}

func messageOf[T any](k *call, peer int, b *lockstep.Buffer[T]) message {
	return message{peer: peer, data: job.As[byte](k.Job, b)}
}

// A message travels in chunks, whose size both ends must know. So it depends only on the kind of
// call: one with few messages takes the largest, and one that may have a message for every rank
// divides a budget. The largest stays in a cache from one copy to the next, and takes
// far longer to send than a goroutine takes to wake.
const fewChunk = 2 << 20

func (k *call) manyChunk() int { return min(max(16<<20/k.size, 32<<10), 512<<10) }

// exchange sends and receives some messages, at most one of each for a peer, and waits for the stream.
//
// It goes in rounds, which each have the next chunk of every message. A round needs only the
// same round of its peers, so no pattern of messages can deadlock. Several are under way at once:
// one leaves the device, one arrives on the device, and those between them keep MPI busy.
//
// Even host memory passes through a stage. MPI may use what it is given after a call has failed,
// and would not notice a buffer's pages going back to the system. A message that lies in a stage
// is read and written onto itself, which copies nothing, but finds faults and races as usual.
func (k *call) exchange(out, in []message, chunk int) {
	longest := 0
	envelopes := func(messages []message) (all []envelope) {
		for _, m := range messages {
			all, longest = append(all, envelope{m.peer, m.data.Len()}), max(longest, m.data.Len())
		}
		return all
	}
	if !k.RequireStream() {
		return
	}
	queues, err := bridge.Queues(k.Stream.Device())
	if !k.Note(err) {
		return
	}
	const ring = 4
	var rounds [ring]round
	for i := range rounds {
		rounds[i].inHost = queues.InHost
	}
	rounds[0].envelopes = k.announce(envelopes(out), envelopes(in))
	n := job.Pieces(longest, chunk)
	if n == 0 {
		k.verify(rounds[0].envelopes)
	}
	for i := 0; i < n+ring-1 && k.OK(); i++ {
		if i < n {
			rounds[i%ring].download(k, out, in, i*chunk, chunk)
		}
		if 1 <= i && i <= n {
			rounds[(i-1)%ring].post(k)
		}
		if oldest := i - (ring - 1); oldest >= 0 {
			rounds[oldest%ring].upload(k)
		}
	}
	k.sync()
	for _, r := range rounds[:min(n, ring)] {
		k.release(r.stage)
	}
}

// A round is one chunk of each message that is long enough.
type round struct {
	// inHost has the caller copy for itself, which is quicker than waking the CPU's stream.
	inHost    bool
	stage     *stage
	out, in   []chunk
	staged    *lockstep.Event // follows the download, and the upload of the last round in this stage; nil if inHost
	requests  []member.Request
	envelopes announcement // the first round verifies these before it receives
}

// A chunk is a part of a message, and its place in the round's stage if it needs one.
type chunk struct {
	message
	offset int
}

// download lays out the round that starts at a byte, and queues the reads of what it sends.
func (r *round) download(k *call, out, in []message, start, size int) {
	used := 0
	cut := func(messages []message) (chunks []chunk) {
		for i, m := range messages {
			switch n := min(m.data.Len()-start, size); {
			case n <= 0:
			case i > 0 && m.data == messages[i-1].data: // the same for another rank
				same := chunks[len(chunks)-1]
				same.peer = m.peer
				chunks = append(chunks, same)
			default:
				chunks = append(chunks, chunk{m.slice(k.Job, m.peer, start, start+n), used})
				if m.host == nil {
					used += (n + 63) &^ 63
				}
			}
		}
		return chunks
	}
	if r.out, r.in = cut(out), cut(in); r.stage == nil { // no later round is longer
		r.stage = k.stage(k.Stream.Device(), used)
	}
	for i, c := range r.out {
		switch {
		case !k.OK() || i > 0 && c.data == r.out[i-1].data:
		case r.inHost:
			k.Note(lockstep.Read(k.ctx, k.Stream, r.bytes(c), c.data))
		default:
			k.Note(lockstep.ReadAsync(k.Stream, r.pinned(k, c), c.data))
		}
	}
	if k.OK() && !r.inHost {
		var err error
		r.staged, err = k.Stream.Record()
		k.Note(err)
	}
}

func (r *round) bytes(c chunk) []byte {
	if c.host != nil {
		return c.host
	}
	return r.stage.bytes[c.offset:][:c.data.Len()]
}

func (r *round) pinned(k *call, c chunk) *lockstep.HostBuffer[byte] {
	part, err := r.stage.pinned.Slice(c.offset, c.offset+c.data.Len())
	k.Note(err)
	return part
}

func (r *round) awaitDownload(k *call) {
	defer r.staged.Close()
	if k.OK() && k.Note(r.staged.Wait(k.ctx)) {
		for _, c := range r.out {
			k.Note(r.pinned(k, c).Err()) // another goroutine's wait may have taken the stream's error
		}
	}
}

// post hands the round to MPI.
func (r *round) post(k *call) {
	if !r.inHost {
		r.awaitDownload(k)
	}
	if !k.OK() {
		return
	}
	r.requests = r.requests[:0]
	for _, c := range r.out {
		r.requests = append(r.requests, k.lane.Send(c.peer, r.bytes(c)))
	}
	if !k.verify(r.envelopes) {
		return
	}
	r.envelopes = announcement{}
	for _, c := range r.in {
		r.requests = append(r.requests, k.lane.Recv(c.peer, r.bytes(c)))
	}
}

// upload waits for MPI, and queues the writes of what has arrived.
func (r *round) upload(k *call) {
	k.wait(r.requests...)
	for _, c := range r.in {
		switch {
		case !k.OK():
		case r.inHost:
			k.Note(lockstep.Write(k.Stream, c.data, r.bytes(c)))
		default:
			k.Note(lockstep.WriteAsync(k.Stream, c.data, r.pinned(k, c)))
		}
	}
}

// copyBuffer is [lockstep.Copy] in a call.
func copyBuffer[T any](k *call, dst, src *lockstep.Buffer[T]) {
	if k.OK() {
		k.Note(lockstep.Copy(k.Stream, dst, src))
	}
}

package driver

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/devicetest"
)

const transferBytes = 256 << 20

// timed returns a timing of some work, until the streams have finished it.
func timed(b *testing.B, queue func() error, streams ...*lockstep.Stream) func() time.Duration {
	return func() time.Duration {
		start := time.Now()
		must(b, queue())
		for _, s := range streams {
			must(b, s.Sync(b.Context()))
		}
		return time.Since(start)
	}
}

const emptyPTX = ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry empty() { ret; }\n"

// BenchmarkLaunch compares the launch of an empty kernel with the same from C:
// a Go kernel through its generated launcher, and the peer's own PTX.
func BenchmarkLaunch(b *testing.B) {
	const launches = 20_000
	dev := devicetest.Open(b, "cuda")
	peer := startPeer(b, 1)
	s := dev.Stream()
	program, err := dev.Build(b.Context(), lockstep.PTXSource("empty.ptx", emptyPTX))
	must(b, err)
	native, err := program.Kernel("empty")
	must(b, err)

	kind := func(name string, launch func() error) {
		b.Run(name, func(b *testing.B) {
			ours, theirs, ratio := compare(b, timed(b, func() (err error) {
				for i := 0; i < launches && err == nil; i++ {
					err = launch()
				}
				return err
			}, s), func() time.Duration { return peer(b, "launch", launches) })
			b.ReportMetric(ours/launches*1e6, "us/launch")
			b.ReportMetric(theirs/launches*1e6, "C-us/launch")
			b.ReportMetric(ratio, "time/C")
		})
	}
	kind("Go", func() error { return launchEmpty(s, lockstep.Grid(1)) })
	kind("PTX", func() error { return native.Launch(s, lockstep.Grid(1)) })
}

// BenchmarkPinned compares transfers of pinned memory with the same from C.
func BenchmarkPinned(b *testing.B) {
	dev := devicetest.Open(b, "cuda")
	peer := startPeer(b, transferBytes)
	s := dev.Stream()
	buffer, host := transferBuffers(b, dev)
	want := bytes.Clone(host.Data())
	direction := func(verb string, transfer func() error) {
		b.Run(verb, func(b *testing.B) {
			ours, theirs, ratio := compare(b, timed(b, transfer, s), func() time.Duration { return peer(b, verb, transferBytes) })
			b.ReportMetric(transferBytes/ours/1e9, "GB/s")
			b.ReportMetric(transferBytes/theirs/1e9, "C-GB/s")
			b.ReportMetric(1/ratio, "speed/C")
		})
	}
	direction("write", func() error { return lockstep.WriteAsync(s, buffer, host) })
	direction("read", func() error { return lockstep.ReadAsync(s, host, buffer) })
	if !bytes.Equal(host.Data(), want) {
		b.Error("the data came back changed")
	}
}

// transferBuffers returns a buffer, and pinned memory with the same random bytes.
func transferBuffers(b *testing.B, dev *lockstep.Device) (*lockstep.Buffer[byte], *lockstep.HostBuffer[byte]) {
	host, err := lockstep.AllocHost[byte](dev, transferBytes)
	must(b, err)
	_, err = rand.NewChaCha8([32]byte{}).Read(host.Data())
	must(b, err)
	buffer, err := lockstep.Upload(dev.Stream(), host.Data())
	must(b, err)
	return buffer, host
}

// BenchmarkOverlap compares a copy and a kernel on two streams with the same on
// one. The two take equally long, so a perfect overlap gives 0.5.
func BenchmarkOverlap(b *testing.B) {
	gpus := slices.DeleteFunc(lockstep.Devices(), func(info lockstep.DeviceInfo) bool { return info.Kind != backend.GPU })
	if len(gpus) == 0 {
		b.Skip("there is no GPU")
	}
	for _, info := range gpus {
		b.Run(info.ID, func(b *testing.B) { overlap(b, devicetest.Open(b, info.ID)) })
	}
}

func overlap(b *testing.B, dev *lockstep.Device) {
	first := dev.Stream()
	second, err := dev.NewStream()
	must(b, err)
	buffer, host := transferBuffers(b, dev)
	x, err := lockstep.Alloc[uint32](first, 1)
	must(b, err)

	rounds := 1 << 20
	transfer := func(s *lockstep.Stream) error { return lockstep.WriteAsync(s, buffer, host) }
	compute := func() error { return launchSpin(first, lockstep.Grid(1), x, rounds) }
	for range 2 { // the first round also builds the kernel
		transferTook := timed(b, func() error { return transfer(first) }, first)()
		rounds = max(int(float64(rounds)*float64(transferTook)/float64(timed(b, compute, first)())), 1<<16)
	}

	both := func(s *lockstep.Stream) func() time.Duration {
		return timed(b, func() error { return errors.Join(compute(), transfer(s)) }, first, s)
	}
	two, one, ratio := compare(b, both(second), both(first))
	b.ReportMetric(two*1e3, "two-streams-ms")
	b.ReportMetric(one*1e3, "one-stream-ms")
	b.ReportMetric(ratio, "two/one")
}

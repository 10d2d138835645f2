package cuda

import (
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
)

// Reaches implements [backend.Peer]. The driver takes the events and the memory of any
// of its contexts.
func (d *device) Reaches(other backend.Device) bool {
	peer, ok := other.(*device)
	return ok && peer.cu == d.cu
}

// copyFromPeer copies from the memory of another context.
func (s *stream) copyFromPeer(dst, src backend.Region, peer *device, size int) error {
	s.d.connect(peer)
	return s.d.call(&s.d.cu.memcpyPeer, address(dst.Buffer, dst.Offset), s.d.context,
		address(src.Buffer, src.Offset), peer.context, uintptr(size), s.handle)
}

// connect lets copies from peer go over NVLink or PCIe, where the two devices allow it.
// Otherwise the driver takes them through the host.
func (d *device) connect(peer *device) {
	if _, tried := d.peers.LoadOrStore(peer.context, nil); tried || peer.id == d.id {
		return
	}
	var possible int32
	err := d.cu.deviceCanAccessPeer.call(uintptr(unsafe.Pointer(&possible)), d.id, peer.id)
	if possible != 0 {
		err = d.call(&d.cu.ctxEnablePeerAccess, peer.context, 0)
	}
	d.logger.Debug("peer access", "peer", peer.id, "possible", possible != 0, "error", err)
}

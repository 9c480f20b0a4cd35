package cluster

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// Ports lie below those that kernels give to outgoing connections, one of which
// could otherwise take a daemon's port while it is down.
const firstPort, portCount = 15000, 15000

// reservePort finds a free TCP port on loopback. Until the reservation is
// closed it holds the UDP port of that number, which tells every other run to
// keep off, even while no daemon listens.
func reservePort() (netip.AddrPort, io.Closer, error) {
	var err error
	for range 100 {
		address := netip.AddrPortFrom(loopback, uint16(firstPort+rand.IntN(portCount)))
		var reservation io.Closer
		if reservation, err = tryPort(address); err == nil {
			return address, reservation, nil
		}
	}
	return netip.AddrPort{}, nil, fmt.Errorf("no free port on loopback: %w", err)
}

func tryPort(address netip.AddrPort) (io.Closer, error) {
	reservation, err := net.ListenPacket("udp4", address.String())
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp4", address.String())
	if err != nil {
		reservation.Close()
		return nil, err
	}
	listener.Close()
	return reservation, nil
}

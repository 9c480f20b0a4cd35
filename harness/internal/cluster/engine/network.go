package engine

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/ory/dockertest/v3/docker"
)

// A Network is a pair of Docker networks. Containers publish ports on the outer
// one, and cannot reach each other there. Linked ones talk on the inner one. Taking
// a container off that isolates it, needs no privilege, and leaves its ports working.
type Network struct {
	outer, inner string
	needInner    func() error // makes the inner network, the first time

	// changing is held while a container joins or leaves. Before version 28.1, Docker miscounts
	// those that do so at once, and then refuses to remove the network until it is restarted.
	changing sync.Mutex

	mu     sync.Mutex
	subnet netip.Prefix
	last   netip.Addr
	taken  map[netip.Addr]bool
}

// NewNetwork makes a network that lasts until the session is closed.
func (s *Session) NewNetwork(ctx context.Context) (*Network, error) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	n := &Network{taken: map[netip.Addr]bool{}}
	outer := s.networkOptions(ctx, "outer")
	outer.Options = map[string]any{"com.docker.network.bridge.enable_icc": "false"}
	created, err := s.engine.client.CreateNetwork(outer)
	if err != nil {
		return nil, explainNetwork(err)
	}
	n.outer = created.ID
	n.needInner = sync.OnceValue(func() error {
		ctx, cancel := uninterrupted(ctx)
		defer cancel()
		return explainNetwork(backoff.Retry(func() error { return s.createInner(ctx, n) },
			backoff.WithMaxRetries(backoff.NewExponentialBackOff(backoff.WithInitialInterval(50*time.Millisecond)), 10)))
	})
	return n, nil
}

func explainNetwork(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("make a Docker network (if Docker has run out of subnets, see docker network prune): %w", err)
}

// change makes a request that adds a container to the network or takes one off. Its time runs from its turn. The network may be nil.
func (n *Network) change(request func(context.Context) error) error {
	if n != nil {
		n.changing.Lock()
		defer n.changing.Unlock()
	}
	ctx, cancel := uninterrupted(context.Background())
	defer cancel()
	return request(ctx)
}

func (s *Session) networkOptions(ctx context.Context, name string) docker.CreateNetworkOptions {
	return docker.CreateNetworkOptions{Name: s.Prefix() + name, Driver: "bridge", Labels: s.labels(), Context: ctx}
}

// createInner makes the network twice. Docker lets a container keep its address
// only on a subnet that was given to it, but only Docker knows one that is free.
func (s *Session) createInner(ctx context.Context, n *Network) error {
	options := s.networkOptions(ctx, "inner")
	options.Internal = true
	subnet, err := s.engine.freeSubnet(options)
	if err != nil {
		return backoff.Permanent(err)
	}
	options.IPAM = &docker.IPAMOptions{Driver: "default", Config: []docker.IPAMConfig{
		{Subnet: subnet.String(), Gateway: subnet.Addr().Next().String()},
	}}
	created, err := s.engine.client.CreateNetwork(options)
	switch {
	case err == nil:
		n.inner, n.subnet = created.ID, subnet
	case !strings.Contains(err.Error(), "overlap"): // An overlap means that someone else was quicker.
		return backoff.Permanent(err)
	}
	return err
}

func (e *Engine) freeSubnet(options docker.CreateNetworkOptions) (netip.Prefix, error) {
	created, err := e.client.CreateNetwork(options)
	if err != nil {
		return netip.Prefix{}, err
	}
	trial, err := e.client.NetworkInfo(created.ID)
	if err = errors.Join(err, e.removeNetwork(created.ID)); err != nil {
		return netip.Prefix{}, err
	}
	for _, config := range trial.IPAM.Config {
		if subnet, err := netip.ParsePrefix(config.Subnet); err == nil && subnet.Addr().Is4() {
			return subnet.Masked(), nil
		}
	}
	return netip.Prefix{}, errors.New("the engine gave it no IPv4 subnet")
}

// take goes round the subnet, so that an address rests before it is used again.
func (n *Network) take() (netip.Addr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for range 1 << (32 - n.subnet.Bits()) {
		n.last = n.last.Next()
		if !n.subnet.Contains(n.last.Next()) { // the broadcast address, or none yet
			n.last = n.subnet.Addr().Next().Next() // past the gateway
		}
		if !n.taken[n.last] {
			n.taken[n.last] = true
			return n.last, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("the Docker subnet %s is full; run fewer clusters at once", n.subnet)
}

func (n *Network) release(address netip.Addr) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.taken, address)
}

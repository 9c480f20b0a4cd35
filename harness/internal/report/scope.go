package report

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// A Scope is what decides, with the seed and the target, which cases a run plays and how it judges them.
// It is the same in every shard of one run.
type Scope struct {
	Cases    int      `json:"cases"` // to generate in all shards together; 0 for none, or as many as fit
	Duration string   `json:"duration,omitempty"`
	Only     []string `json:"only,omitempty"`
	Skip     []string `json:"skip,omitempty"`
	Require  []string `json:"require,omitempty"`
	// These three are digests. The flags are not spelled out, since an environment may hold secrets.
	Flags  Digest `json:"flags"`
	Pinned Digest `json:"pinned"`
	Known  Digest `json:"known"`
}

// A Digest is a SHA-256 hash, or a sum of some.
type Digest [sha256.Size]byte

// MarshalText writes the digest in hexadecimal.
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText reads what MarshalText writes.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return fmt.Errorf("%.80q is not a SHA-256 digest", text)
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// A CaseSet identifies some cases, whatever their order and however they were split among shards.
type CaseSet struct {
	Count  int    `json:"count"`
	Digest Digest `json:"digest"` // the sum of the cases' hashes, modulo 2^256
}

// Join adds the cases of another set. A case that is in both counts twice.
func (s *CaseSet) Join(other CaseSet) {
	s.Count += other.Count
	carry := 0
	for i := len(s.Digest) - 1; i >= 0; i-- {
		carry += int(s.Digest[i]) + int(other.Digest[i])
		s.Digest[i], carry = byte(carry), carry>>8
	}
}

// Package access reaches a cluster that someone else runs. It finds the leading
// master, sets up TLS, and keeps credentials to the masters and out of all text.
package access

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFile is the size of the largest file of certificates, keys or credentials that is read.
const maxFile = 4 << 20

// ErrUsage marks an error in the URL, files or variables that the user gave.
var ErrUsage = errors.New("usage error")

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == ErrUsage }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Options say how to reach a cluster. They hold no secret, so they may be printed.
type Options struct {
	// CAFile holds the only authorities to trust, as PEM. If it is empty, the system's are trusted.
	CAFile string
	// CertFile holds a client certificate and its intermediates, as PEM, for a master that demands one.
	CertFile string
	// KeyFile holds the private key of CertFile, as PEM. If it is empty, CertFile holds that too.
	KeyFile string
	// CredentialsFile holds a principal and a secret. If it is empty, they come
	// from the URL, or else from MESOSCHECK_PRINCIPAL and MESOSCHECK_SECRET.
	CredentialsFile string
}

// AddFlags binds the options to --ca-file, --cert-file, --key-file and --credentials-file.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.CAFile, "ca-file", "", "trust only the certificate authorities in this PEM `FILE`")
	flags.StringVar(&o.CertFile, "cert-file", "",
		"show the client certificate in this PEM `FILE` to a master that asks")
	flags.StringVar(&o.KeyFile, "key-file", "",
		"read the client certificate's key from this PEM `FILE` (default: --cert-file)")
	flags.StringVar(&o.CredentialsFile, "credentials-file", "",
		"read \"PRINCIPAL SECRET\" or Mesos's JSON form from `FILE` "+
			"(default: $"+principalVariable+" and $"+secretVariable+")")
}

// readText leaves the path out of its errors, in case a secret was typed in its place.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFile+1))
	if len(text) > maxFile {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFile>>20)
	}
	return text, err
}

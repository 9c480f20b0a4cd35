package access

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
)

const (
	principalVariable = "MESOSCHECK_PRINCIPAL"
	secretVariable    = "MESOSCHECK_SECRET"
)

// A credential is for basic authentication. The zero value is none.
type credential struct {
	Principal string `json:"principal"`
	Secret    string `json:"secret"`
}

func (c credential) token() string {
	return base64.StdEncoding.EncodeToString([]byte(c.Principal + ":" + c.Secret))
}

func (c credential) redact(text string) string {
	if c.Secret == "" {
		return text
	}
	const mask = "[redacted]"
	return strings.NewReplacer(c.token(), mask, c.Secret, mask).Replace(text)
}

func (c credential) checked(source string) (credential, error) {
	switch {
	case c.Principal == "":
		return credential{}, usagef("%s: the principal is missing", source)
	case c.Secret == "":
		return credential{}, usagef("%s: the secret is missing", source)
	case strings.Contains(c.Principal, ":"):
		return credential{}, usagef("%s: the principal has a colon, which basic authentication cannot carry", source)
	}
	return c, nil
}

func (o Options) credential(inURL *url.Userinfo) (credential, error) {
	switch {
	case o.CredentialsFile != "" && inURL != nil:
		return credential{}, usagef("both the URL and --credentials-file give credentials; keep one")
	case o.CredentialsFile != "":
		c, err := readCredential(o.CredentialsFile)
		if err != nil {
			return credential{}, usagef("--credentials-file: %w", err)
		}
		return c.checked("--credentials-file")
	case inURL != nil:
		secret, _ := inURL.Password()
		return credential{inURL.Username(), secret}.checked("the URL")
	}
	c := credential{os.Getenv(principalVariable), os.Getenv(secretVariable)}
	if c == (credential{}) {
		return c, nil
	}
	return c.checked(principalVariable + " and " + secretVariable)
}

// readCredential reads the forms of Mesos's --credential and --credentials.
// Its errors never quote the file.
func readCredential(path string) (credential, error) {
	data, err := readText(path)
	if err != nil {
		return credential{}, err
	}
	text := strings.TrimSpace(string(data))
	if strings.HasPrefix(text, "{") {
		return parseJSONCredential(data)
	}
	words := strings.Fields(text)
	if len(words) != 2 {
		return credential{}, fmt.Errorf(`expected the two words "PRINCIPAL SECRET" or a JSON object, but found %d`,
			len(words))
	}
	return credential{words[0], words[1]}, nil
}

func parseJSONCredential(data []byte) (credential, error) {
	var file struct {
		credential
		Credentials []credential `json:"credentials"`
	}
	err := json.Unmarshal(data, &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return credential{}, fmt.Errorf("malformed JSON on line %d",
			1+strings.Count(string(data[:syntax.Offset]), "\n"))
	}
	switch {
	case err != nil:
		return credential{}, errors.New(`expected {"principal": "...", "secret": "..."}`)
	case len(file.Credentials) > 1:
		return credential{}, fmt.Errorf("it lists %d credentials; keep the one to use", len(file.Credentials))
	case len(file.Credentials) == 1:
		return file.Credentials[0], nil
	}
	return file.credential, nil
}

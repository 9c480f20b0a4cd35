package access

import (
	"errors"
	"flag"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestCredentialsFileForms(t *testing.T) {
	setCredential(t, credential{"someone", "else"})
	const plain, object = "operator hunter2-s3cret", `{"principal": "operator", "secret": "hunter2-s3cret"}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain + "\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{
		plain, "\ufeff\r\n" + plain + "\r\n\r\n", "operator\thunter2-s3cret\n", utf16,
		object, "\ufeff" + object + "\r\n", `{"credentials": [` + object + `]}`,
	} {
		if got, err := (Options{CredentialsFile: write(t, content)}).credential(nil); got != operator {
			t.Errorf("%q gives %v, %v", content, got, err)
		}
	}
}

func TestBadInputIsAUsageError(t *testing.T) {
	setCredential(t, credential{})
	s := serve(t, false, leading)
	file := func(content string) Options { return Options{CredentialsFile: write(t, content)} }
	for _, test := range []struct {
		url     string
		options Options
		want    string
	}{
		{s.host(), Options{}, "malformed"},
		{"operator:hunter2@" + s.host(), Options{}, "malformed"},
		{"zk://operator:hunter2@" + s.host() + "/mesos", Options{}, "malformed"},
		{"http://operator:hunter2%zz@" + s.host(), Options{}, "malformed"},
		{s.URL + "/hunter2@" + s.host(), Options{}, "malformed"},
		{"http://hunter2@" + s.host(), Options{}, "the secret is missing"},
		{"http://operator:hunter2@" + s.host(), file("a b"), "keep one"},
		{s.URL, Options{CredentialsFile: "operator:hunter2"}, "no such file"},
		{s.URL, file("operator:hunter2"), "found 1"},
		{s.URL, file("a hunter2\nb hunter2"), "found 4"},
		{s.URL, file("a:b hunter2"), "colon"},
		{s.URL, file("{\n\"secret\": hunter2}"), "line 2"},
		{s.URL, file(`{"secret": ["hunter2"]}`), "expected {"},
		{s.URL, file(`{"secret": "hunter2"}`), "the principal is missing"},
		{s.URL, file(`{"credentials": [{}, {}]}`), "lists 2"},
		{s.URL, file(strings.Repeat("x", maxFile+1)), "larger than"},
		{s.URL, Options{CAFile: "ca.pem"}, "https://"},
		{"https://" + s.host(), Options{CAFile: write(t, "hunter2")}, "no PEM certificate"},
	} {
		if err := refused(t, test.url, test.options, test.want); !errors.Is(err, ErrUsage) {
			t.Errorf("%v is not a usage error", err)
		}
	}
	setCredential(t, credential{Secret: operator.Secret})
	_ = refused(t, s.URL, Options{}, principalVariable)
	if n := s.requests.Load(); n > 0 {
		t.Errorf("%d requests were sent", n)
	}
}

func TestPrintableHidesAnUnescapedSecret(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	rapid.Check(t, func(t *rapid.T) {
		noise := rapid.StringMatching(`[/?#@:%\[\] 0-9a]{0,4}`)
		url := "https://operator:" + noise.Draw(t, "before") + "hunter2" + noise.Draw(t, "after") +
			"@master.invalid:5050"
		if shown := Printable(url); strings.Contains(shown, "hunter2") {
			t.Fatalf("%s is shown as %s", url, shown)
		}
	})
}

package render_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/mesoscheck/mesoscheck/harness/internal/render"
)

// browse opens a file in Chromium.
func browse(t *testing.T, file string) context.Context {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("there is no chromium on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1200, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	must(t, chromedp.Do(ctx, chromedp.Navigate("file://"+file)))
	return ctx
}

func TestPageInChromium(t *testing.T) {
	ctx := browse(t, filepath.Join(hostile(t), render.HTMLFile))
	eval := func(expression string) string {
		value, err := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")"))
		must(t, err)
		return value
	}
	expect := func(what, expression string) {
		t.Helper()
		if eval(expression) != "true" {
			t.Errorf("%s: not so that %s", what, expression)
		}
	}
	press := func(keys string) { must(t, chromedp.Do(ctx, chromedp.KeyEvent(keys))) }
	tabTo := func(selector string) {
		for range 30 {
			if press(kb.Tab); eval("document.activeElement.matches('"+selector+"')") == "true" {
				return
			}
		}
		t.Fatalf("Tab does not reach %s", selector)
	}

	expect("markup stays text", `!document.querySelector('script, img, [onerror]')`)
	expect("nothing is fetched",
		`!performance.getEntriesByType('resource').length &&
		!document.querySelector('[src], link, [href]:not([href^="#"])')`)
	expect("the page fits its window", `document.documentElement.scrollWidth <= innerWidth`)
	for _, selector := range []string{"h1", ".story", ".timeline"} {
		text := eval("document.querySelector('" + selector + "').textContent")
		if !strings.Contains(text, hostileName) {
			t.Errorf("%s does not show the framework's name: %s", selector, text)
		}
	}

	const background = "getComputedStyle(document.body).backgroundColor"
	tabTo("#system")
	press(kb.ArrowRight)
	light := eval(background)
	press(kb.ArrowRight)
	if dark := eval(background); light != "rgb(245, 246, 248)" || dark != "rgb(16, 19, 24)" {
		t.Errorf("the backgrounds are %s and %s", light, dark)
	}

	expect("raw messages start folded", `!document.querySelector('.raw').open`)
	tabTo(".flag")
	press(kb.Enter)
	_, err := chromedp.Run(ctx, chromedp.Poll[bool](`document.querySelector('.raw').open`))
	must(t, err)
	expect("the violation leads to its message",
		`document.querySelector('.culprit:target').innerText.includes('"RESCIND"')`)
	if text := eval("document.querySelector('.raw').innerText"); !strings.Contains(text, hostileMessage) {
		t.Errorf("the raw messages do not show the status message: %s", text)
	}
}

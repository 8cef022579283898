//go:build browser

package report

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// findLayoutErrors lists each element that overflows the page, except a table that
// scrolls in its own box on a screen, and any label that leaves its figure.
const findLayoutErrors = `(() => {
	const problems = [], page = document.documentElement
	if (page.scrollWidth > page.clientWidth) problems.push("the page is " + page.scrollWidth + " wide")
	for (const element of document.querySelectorAll("body :not(svg *)")) {
		const scrolls = matchMedia("screen and (max-width: 600px)").matches && element.closest("table")
		if (!scrolls && element.getBoundingClientRect().right > page.clientWidth + 0.5) problems.push("overflow: " + element.outerHTML.slice(0, 90))
	}
	for (const label of document.querySelectorAll("svg text")) {
		const a = label.getBoundingClientRect(), b = label.ownerSVGElement.getBoundingClientRect()
		if (a.left < b.left - 1 || a.right > b.right + 1 || a.top < b.top - 1 || a.bottom > b.bottom + 1) problems.push("cut off: " + label.textContent)
	}
	if (!document.querySelector("svg")) problems.push("there is no figure")
	return problems.slice(0, 5)
})()`

// useFallbackFont simulates a viewer that lacks the figures' font.
const useFallbackFont = `document.querySelectorAll("svg").forEach(svg => svg.style.fontFamily = "monospace")`

// startBrowser starts a Chromium that can resolve no host.
func startBrowser(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox, chromedp.StartTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	requireNoError(t, chromedp.Do(ctx))
	return ctx
}

// checkPage renders a page at mobile and desktop widths and with print media, and returns its problems.
func checkPage(browser context.Context, t *testing.T, html string) []string {
	path := filepath.Join(t.TempDir(), pageFile)
	requireNoError(t, os.WriteFile(path, []byte(html), 0o666))
	address := (&url.URL{Scheme: "file", Path: path}).String()
	tab, stop := chromedp.NewContext(browser)
	defer stop()

	var mutex sync.Mutex
	var problems []string
	note := func(words ...any) {
		mutex.Lock()
		defer mutex.Unlock()
		problems = append(problems, fmt.Sprint(words...))
	}
	requireNoError(t, chromedp.Listen(tab, func(event any) {
		switch e := event.(type) {
		case *log.EventEntryAdded:
			note("console: ", e.Entry.Text)
		case *runtime.EventConsoleAPICalled:
			note("console: ", e.Type)
		case *runtime.EventExceptionThrown:
			note("exception: ", e.ExceptionDetails.Text)
		case *network.EventRequestWillBeSent:
			if e.Request.URL != address && !strings.HasPrefix(e.Request.URL, "data:") {
				note("request: ", e.Request.URL)
			}
		}
	}))
	for _, view := range []struct {
		media string
		width int64
	}{{"screen", 320}, {"screen", 1280}, {"print", 672}} {
		_, err := chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: view.media})
		requireNoError(t, err)
		requireNoError(t, chromedp.Do(tab, chromedp.EmulateViewport(view.width, 800), chromedp.Navigate(address)))
		for _, script := range []string{findLayoutErrors, useFallbackFont + ";" + findLayoutErrors} {
			found, err := chromedp.Run(tab, chromedp.Evaluate[[]string](script))
			requireNoError(t, err)
			for _, problem := range found {
				note(view, " ", problem)
			}
		}
	}
	mutex.Lock()
	defer mutex.Unlock()
	return problems
}

func TestPage_RendersInChromium(t *testing.T) {
	browser := startBrowser(t)
	fixtures := listLayoutFixtures()
	fixtures["large"] = newLargeFixture(20)
	for name, f := range fixtures {
		for _, problem := range checkPage(browser, t, renderTextFiles(t, f.buildReport(t, Options{}))[pageFile]) {
			t.Errorf("%s: %s", name, problem)
		}
	}

	found := strings.Join(checkPage(browser, t, `<img src="absent.png"><script>throw 1</script><p style="width: 2000px">wide`), "\n")
	for _, kind := range []string{"request", "console", "exception", "overflow"} {
		if !strings.Contains(found, kind) {
			t.Errorf("on a faulty page, the test misses the %s in:\n%s", kind, found)
		}
	}
}

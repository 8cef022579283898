package experiment

import (
	"fmt"
	"path/filepath"
	"strings"

	"montecarlo/internal/lazyregexp"
)

// What Windows forbids in a file name: these characters, a trailing dot or space,
// and a device's name with any extension. A study must open on every platform.
var (
	forbiddenCharacters = lazyregexp.New(`[<>:"/\\|?*\p{Cc}]|[. ]$`)
	deviceName          = lazyregexp.New(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)`)
)

// checkName rejects a name that is not a directory name on every platform. If
// isStored is set, the study exists, and name need only be valid on this platform.
func checkName(name string, isStored bool) error {
	switch forbidden := forbiddenCharacters().FindString(name); {
	case isStored && filepath.IsLocal(name) && filepath.Base(name) == name:
		return nil
	case strings.Trim(name, ". ") == "":
		return fmt.Errorf("the name %q is not a valid directory name", name)
	case forbidden != "":
		return fmt.Errorf(`the name %q is not a valid directory name on every platform, because of its %q; set another, as in name = "trial"`, name, forbidden)
	case deviceName().MatchString(name):
		return fmt.Errorf(`the name %q is reserved for a device on Windows; set another, as in name = "trial"`, name)
	}
	return nil
}

// sanitizeName turns a data file's stem into a name that checkName accepts.
func sanitizeName(stem string) string {
	name := forbiddenCharacters().ReplaceAllString(stem, "-")
	if name == "" || deviceName().MatchString(name) {
		return "data-" + name
	}
	return name
}

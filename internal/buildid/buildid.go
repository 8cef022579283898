// Package buildid computes a digest of a Go executable that changes with its
// code, and not with the version-control stamp that go build embeds.
package buildid

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"montecarlo/internal/lazyregexp"
)

// libraryModule needs no checksum in the digest, because estimators.Revision versions its results.
const libraryModule = "montecarlo"

// headerBytes is the length of the executable's prefix that is searched for the build ID.
const headerBytes = 32 << 10

// buildIDPattern matches the build ID of an executable (cmd/go/internal/work/buildid.go).
// Its third part hashes the compiled main package, which has no stamp.
var buildIDPattern = lazyregexp.New(`[\w-]{20}/[\w-]{20}/([\w-]{20})/[\w-]{20}`)

// ComputeOwnDigest returns the digest of the running program.
func ComputeOwnDigest() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return ComputeDigest(path)
}

// ComputeDigest returns the digest of the executable at path, in hexadecimal.
//
// A stamp of another length, as for a modified work tree, moves data and so
// changes addresses throughout the code. If all of the user's code is in package
// main, the digest is that package's content ID, which is independent of the
// stamp. Otherwise it covers the loaded sections with the stamp masked, and is
// the same only for stamps of equal length.
func ComputeDigest(path string) (string, error) {
	executable, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	info, err := buildinfo.Read(bytes.NewReader(executable))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	buildID := buildIDPattern().FindSubmatch(executable[:min(len(executable), headerBytes)])
	stamp := removeStamp(info)
	hash := sha256.New()
	switch {
	case stamp == nil || buildID == nil:
		hash.Write(executable)
	case isMainOnly(info, executable):
		fmt.Fprintf(hash, "%s\n%s", buildID[1], info)
	default:
		for _, section := range listLoadedSections(executable) {
			for _, text := range append(stamp, string(buildID[0])) {
				section = bytes.ReplaceAll(section, []byte(text), nil)
			}
			hash.Write(section)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}

// removeStamp deletes the version-control fields of info, and returns the text
// that they occupy in the executable, or nil if there are none.
func removeStamp(info *debug.BuildInfo) (stamp []string) {
	info.Settings = slices.DeleteFunc(info.Settings, func(setting debug.BuildSetting) bool {
		isStamp := strings.HasPrefix(setting.Key, "vcs.")
		if isStamp {
			stamp = append(stamp, setting.Key+"="+setting.Value)
		}
		return isStamp
	})
	if stamp != nil {
		stamp = append(stamp, info.Main.Path+"\t"+info.Main.Version)
		info.Main.Version = ""
	}
	return stamp
}

// isMainOnly reports whether package main is the only code that neither a module
// checksum nor the library's revision identifies.
func isMainOnly(info *debug.BuildInfo, executable []byte) bool {
	// -ldflags may strip the symbols that are searched below, and -trimpath hides -ldflags.
	hasLinkerFlags := slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool { return s.Key == "-ldflags" || s.Key == "-trimpath" })
	hasLocalModule := slices.ContainsFunc(info.Deps, func(module *debug.Module) bool {
		sum := module.Sum
		if module.Replace != nil {
			sum = module.Replace.Sum
		}
		return sum == "" && module.Path != libraryModule
	})
	// A symbol of another package starts with the module path, in which the linker may escape dots.
	prefix, _, _ := strings.Cut(info.Main.Path, ".")
	symbol := regexp.MustCompile(`^` + strings.ReplaceAll(regexp.QuoteMeta(info.Main.Path[len(prefix):]), `\.`, `(\.|%2e)`) + `[./]`)
	for _, separator := range []string{"\x00", "\x00_"} { // Mach-O adds an underscore
		for _, rest := range bytes.Split(executable, []byte(separator+prefix))[1:] {
			if symbol.Match(rest) {
				return false
			}
		}
	}
	return !hasLinkerFlags && !hasLocalModule
}

// listLoadedSections returns the code and the data, without the notes, UUID and
// signature that are derived from the build ID. For an unknown format it returns
// the whole file.
func listLoadedSections(executable []byte) [][]byte {
	var readers []func() ([]byte, error)
	if file, err := elf.NewFile(bytes.NewReader(executable)); err == nil {
		for _, section := range file.Sections {
			if section.Type == elf.SHT_PROGBITS && section.Flags&elf.SHF_ALLOC != 0 {
				readers = append(readers, section.Data)
			}
		}
	} else if file, err := macho.NewFile(bytes.NewReader(executable)); err == nil {
		for _, section := range file.Sections {
			if section.Offset != 0 && section.Seg != "__DWARF" {
				readers = append(readers, section.Data)
			}
		}
	} else if file, err := pe.NewFile(bytes.NewReader(executable)); err == nil {
		for _, section := range file.Sections {
			if section.Characteristics&pe.IMAGE_SCN_MEM_DISCARDABLE == 0 {
				readers = append(readers, section.Data)
			}
		}
	}
	var sections [][]byte
	for _, read := range readers {
		section, err := read()
		if err != nil {
			return [][]byte{executable}
		}
		sections = append(sections, section)
	}
	if sections == nil {
		return [][]byte{executable}
	}
	return sections
}

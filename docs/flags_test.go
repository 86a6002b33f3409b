package docs_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z]+) +[A-Z]`)
	helpFlag    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)`)
	commandRow  = regexp.MustCompile("(?m)^\\| \\[?`synod (\\w+)[^`]*`(?:\\]\\(([^)#]*)[^)]*\\))? \\|")
	flagTable   = regexp.MustCompile(`(?m)^\| Flag\b.*\n(\|.*\n)+`)
	flagName    = regexp.MustCompile("[` ](--[a-z][\\w-]*|-[a-zA-Z]\\b)")
)

func TestTheReferenceListsEveryCommand(t *testing.T) {
	var listed []string
	for _, row := range commandRow.FindAllStringSubmatch(read(t, "commands.md"), -1) {
		listed = append(listed, row[1])
	}
	_, commands := help(t)
	slices.Sort(listed)
	if slices.Sort(commands); len(listed) == 0 || !slices.Equal(listed, commands) {
		t.Errorf("commands.md lists %v, but synod has %v", listed, commands)
	}
}

func TestTheReferenceListsEveryFlag(t *testing.T) {
	reference := read(t, "commands.md")
	elsewhere := map[string][]string{} // the commands that have a page of their own
	for _, row := range commandRow.FindAllStringSubmatch(reference, -1) {
		command, page := row[1], row[2]
		if page != "" {
			elsewhere[page] = append(elsewhere[page], command)
		} else if listed, has := flagsListedFor(reference, command), flagsOf(t, command); !maps.Equal(listed, has) {
			t.Errorf("%s: commands.md lacks %v, and has %v too many", command, without(has, listed), without(listed, has))
		}
	}
	for page, commands := range elsewhere {
		text, has := read(t, page), map[string]bool{}
		for _, command := range commands {
			maps.Copy(has, flagsOf(t, command))
		}
		// Such a page need not repeat the flags that its commands hand on to others.
		mentioned := flagsIn(text)
		for _, command := range []string{"check", "synth", "attack"} {
			maps.Copy(mentioned, flagsListedFor(reference, command))
		}
		if missing, extra := without(has, mentioned), without(tabled(text), has); len(missing)+len(extra) > 0 {
			t.Errorf("%v: %s lacks %v, and has %v too many", commands, page, missing, extra)
		}
	}
}

// help reads the flags and the subcommands from a command's help.
func help(t *testing.T, command ...string) (flags map[string]bool, commands []string) {
	text, exit := synod("", append([]string{"help"}, command...)...)
	_, text, found := strings.Cut(text, "Usage:")
	if exit != 0 || !found {
		t.Fatalf("synod has no help for %v", command)
	}
	flags = map[string]bool{}
	for _, m := range helpFlag.FindAllStringSubmatch(text, -1) {
		if m[2] != "--help" {
			flags[m[1]], flags[m[2]] = true, true
		}
	}
	delete(flags, "")
	for _, m := range helpCommand.FindAllStringSubmatch(text, -1) {
		commands = append(commands, m[1])
	}
	return flags, commands
}

// flagsOf is the flags of a command and its subcommands. Those of completion are cobra's own, and are left to its help.
func flagsOf(t *testing.T, command string) map[string]bool {
	flags, subcommands := help(t, command)
	if command != "completion" {
		for _, sub := range subcommands {
			more, _ := help(t, command, sub)
			maps.Copy(flags, more)
		}
	}
	return flags
}

// flagsListedFor is those of the command's own section, and of each shared table that follows its name.
func flagsListedFor(reference, command string) map[string]bool {
	section := func(name string) string {
		_, text, _ := strings.Cut(reference, "\n## "+name+"\n")
		text, _, _ = strings.Cut(text, "\n## ")
		return text
	}
	flags := tabled(section(command))
	paragraphs := strings.Split(section("Shared flags"), "\n\n")
	for i, paragraph := range paragraphs[1:] {
		if strings.Contains(paragraphs[i], "`"+command+"`") && !strings.HasPrefix(paragraphs[i], "|") {
			maps.Copy(flags, tabled(paragraph+"\n"))
		}
	}
	return flags
}

// tabled is the flags in the first column of each table of flags.
func tabled(text string) map[string]bool {
	flags := map[string]bool{}
	for _, table := range flagTable.FindAllString(text, -1) {
		for row := range strings.Lines(table) {
			maps.Copy(flags, flagsIn(cells(row)[0]))
		}
	}
	return flags
}

func flagsIn(text string) map[string]bool {
	flags := map[string]bool{}
	for _, m := range flagName.FindAllStringSubmatch(text, -1) {
		flags[m[1]] = true
	}
	return flags
}

func without(all, some map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return some[name] })
}

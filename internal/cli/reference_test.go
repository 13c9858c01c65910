package cli

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

//go:generate go test -run TestReferenceIsCurrent . -update
var update = flag.Bool("update", false, "write docs/reference/options.md")

const referenceHead = `# Reference

Every option and command. ` + "`go generate ./internal/cli`" + ` writes this page from their definitions.

## Options

Each is a flag, a variable, and, without its dashes, a key of the [configuration file](../guides/server.md#options).
A ` + "`_FILE`" + ` variable names a [file that holds the secret](../guides/server.md#secrets). ` + "`…`" + ` marks a list.
`

func model() *kong.Node {
	return kong.Must(&commandLine{}, kong.Name("pith"), spans(), fieldHelp(), filterOptions()).Model.Node
}

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/reference/options.md"
	var page strings.Builder
	page.WriteString(referenceHead)
	root := model()
	settings := settingsOf(root)
	writeOptions(&page, settings)
	page.WriteString("\n## Commands\n\nEvery command takes these:\n")
	writeArguments(&page, root, settings)
	writeCommands(&page, root, settings)
	if *update {
		if err := os.WriteFile(path, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if strings.Contains(page.String(), "''") {
		t.Error("a help text has two apostrophes, which --help prints as one curly quote")
	}
	if stored, err := os.ReadFile(path); string(stored) != page.String() {
		t.Errorf("docs/reference/options.md is stale; run go generate ./internal/cli (reading it: %v)", err)
	}
}

func TestEveryOptionOfTheServerHasItsVariable(t *testing.T) {
	for _, f := range settingsOf(model()) {
		if want := "PITH_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_")); !slices.Equal(f.Envs, []string{want}) || f.Help == "" {
			t.Errorf("--%s has the variables %q and the help %q; want %s and some help", f.Name, f.Envs, f.Help, want)
		}
	}
}

func writeOptions(page *strings.Builder, settings []*kong.Flag) {
	var titles []string
	rows := map[string]string{}
	for _, f := range settings {
		title, variables := "General", code(f.Envs[0])
		if f.Group != nil {
			title = f.Group.Title
		}
		if f.Tag.Has("secret") {
			variables += ", " + code(f.Envs[0]+"_FILE")
		}
		if rows[title] == "" {
			titles = append(titles, title)
		}
		rows[title] += row(code(usage(f)), variables, code(f.Default), prose(f.Help))
	}
	for _, title := range titles {
		fmt.Fprintf(page, "\n### %s\n\n| Flag | Variable | Default | Meaning |\n|---|---|---|---|\n%s", title, rows[title])
	}
}

func writeCommands(page *strings.Builder, parent *kong.Node, settings []*kong.Flag) {
	for _, command := range parent.Children {
		if !command.Hidden {
			fmt.Fprintf(page, "\n### %s\n\n%s\n", command.FullPath(), prose(command.Help))
			writeArguments(page, command, settings)
			writeCommands(page, command, settings)
		}
	}
}

// writeArguments leaves out the flags that are among the options.
func writeArguments(page *strings.Builder, command *kong.Node, settings []*kong.Flag) {
	rows := ""
	for _, value := range command.Positional {
		rows += row(code(value.Summary()), code(value.Default), prose(value.Help))
	}
	for _, f := range command.Flags {
		if !f.Hidden && !slices.Contains(settings, f) {
			names := code(usage(f))
			for _, variable := range f.Envs {
				names += " or " + code(variable)
			}
			rows += row(names, code(f.Default), prose(f.Help))
		}
	}
	if rows != "" {
		fmt.Fprintf(page, "\n| Argument | Default | Meaning |\n|---|---|---|\n%s", rows)
	}
}

func usage(f *kong.Flag) string {
	text := "--" + f.Name
	if f.Short != 0 {
		text = fmt.Sprintf("-%c, %s", f.Short, text)
	}
	if f.Tag.Negatable == "_" { // kong's mark for the usual name
		text += ", --no-" + f.Name
	} else if f.Tag.Negatable != "" {
		text += ", --" + f.Tag.Negatable
	}
	if f.PlaceHolder != "" {
		text += " " + f.PlaceHolder
	}
	if f.IsSlice() {
		text += " …"
	}
	return text
}

func row(cells ...string) string {
	for i := range cells {
		cells[i] = strings.ReplaceAll(cells[i], "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

func prose(text string) string {
	return strings.NewReplacer("<", "&lt;", "*", `\*`, "\n", " ").Replace(text)
}

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pith/internal/testkit/pithtest"
)

func TestShellsCompleteCommandsFlagsAndValues(t *testing.T) {
	t.Parallel()
	// Each script loads the completion as the manual says, and prints the candidates for $WORDS.
	// Only fish can complete without a terminal. For bash and zsh, the script stands in for the line editor.
	for shell, script := range map[string]string{
		"bash": `source <(pith completion bash); read -ra COMP_WORDS <<<"pith ${WORDS//=/ = }"
			[[ $WORDS == *" " ]] && COMP_WORDS+=(""); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _pith; echo "${COMPREPLY[@]}"`,
		"zsh": `compdef() { :; }; _files() { :; }; compadd() { print -r -- ${(P)2}; }
			source <(pith completion zsh); words=(pith "${(@s: :)WORDS}"); CURRENT=$#words; _pith`,
		"fish": `pith completion fish | source; complete --do-complete "pith $WORDS"`,
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			program, home, empty := pithtest.Program(t, shell, shell), t.TempDir(), t.TempDir()
			candidates := func(words string) string {
				command := exec.Command(program, "-c", script)
				command.Dir = empty
				command.Env = append(environment(nil), "WORDS="+words, "HOME="+home, "PATH="+filepath.Dir(binary)+string(filepath.ListSeparator)+os.Getenv("PATH"))
				output, err := command.CombinedOutput()
				succeed(t, err)
				return strings.Join(slices.Sorted(strings.FieldsSeq(string(output))), " ")
			}
			joined := "--log-format=json"
			if shell == "bash" { // it completes only what follows the =
				joined = "json"
			}
			for words, want := range map[string]string{
				"sho":                  "shorten",
				"comp":                 "completion",
				"completion ":          "bash fish zsh",
				"completion --json ":   "bash fish zsh",
				"--db list domain rem": "remove",
				"--db=list domain rem": "remove",
				"serve --log-f":        "--log-format",
				"serve --log-format ":  "json text",
				"serve --log-format=j": joined,
				"serve --acme --tls-k": "--tls-key",
				"backup ":              "",
			} {
				same(t, words, candidates(words), want)
			}
			contains(t, candidates("restore --help --json -"), "--force")
		})
	}
}

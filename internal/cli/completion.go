package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/posener/complete"
	"github.com/willabides/kongplete"
)

// The scripts ask the binary for candidates, so they never go stale, and fall back to file names.
// kongplete's own scripts are not used, since it prints only the one for the login shell.
const (
	bashCompletion = `_pith() {
  local IFS=$'\n'
  COMPREPLY=($("${COMP_WORDS[0]}" complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _pith pith
`
	zshCompletion = `#compdef pith
_pith() {
  local -a found
  found=(${(f)"$(${words[1]} complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _pith ]]; then _pith "$@"; else compdef _pith pith; fi
`
	fishCompletion = `function __pith_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  $words[1] complete -- $words[2..] "$current" 2>/dev/null | string match -r '.+'
  or __fish_complete_path "$current"
end
complete -c pith -f -a '(__pith_complete)'
`
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCommand) Run(in *invocation) error {
	_, err := fmt.Fprint(in.stdout, map[string]string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}[c.Shell])
	return err
}

// completeCommand prints the candidates for the last word of a command line.
type completeCommand struct {
	Words []string `arg:""`
}

func (c *completeCommand) Run(in *invocation) error {
	root, err := kongplete.Command(in.parsed.Kong)
	if err != nil {
		return err
	}
	// bash sends --flag=value as three words. zsh and fish send one, and replace the whole of it.
	current, prefix := c.Words[len(c.Words)-1], ""
	words := slices.DeleteFunc(c.Words[:len(c.Words)-1], func(word string) bool { return word == "=" })
	if flag, value, joined := strings.Cut(current, "="); current == "=" {
		current = ""
	} else if joined {
		words, current, prefix = append(words, flag), value, flag+"="
	}
	words = withoutFlags(root.GlobalFlags, words)
	args := complete.Args{All: append(slices.Clone(words), current), Completed: words, Last: current}
	if len(words) > 0 {
		args.LastCompleted = words[len(words)-1]
	}
	for _, candidate := range slices.Sorted(slices.Values(root.Predict(args))) {
		if candidate != "" && strings.HasPrefix(candidate, current) {
			fmt.Fprintln(in.stdout, prefix+candidate)
		}
	}
	return nil
}

// withoutFlags removes flags and their values, except a final flag that still needs its value.
// Otherwise the library would read the "list" in "--db list" as a command.
func withoutFlags(flags complete.Flags, words []string) (rest []string) {
	for i := 0; i < len(words); i++ {
		name, _, joined := strings.Cut(words[i], "=")
		predictor, isFlag := flags[name]
		switch takesValue := predictor != nil && !joined; {
		case !isFlag, takesValue && i == len(words)-1:
			rest = append(rest, words[i])
		case takesValue:
			i++
		}
	}
	return rest
}

package cli

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/alecthomas/kong"
)

const configFlag = "config"

// configFile gives a value from --config to each option that has none from a flag or a variable.
func configFile() kong.Resolver {
	var values map[*kong.Flag]string
	return kong.ResolverFunc(func(ctx *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		if values == nil {
			i := slices.IndexFunc(ctx.Model.Flags, func(f *kong.Flag) bool { return f.Name == configFlag })
			var err error
			if values, err = readConfig(ctx.FlagValue(ctx.Model.Flags[i]).(string), settingsOf(ctx.Model.Node)); err != nil {
				return nil, configError{err}
			}
		}
		value, set := values[flag]
		if !set || os.Getenv(flag.Envs[0]) != "" || flag.Tag.Has("secret") && os.Getenv(flag.Envs[0]+"_FILE") != "" {
			return nil, nil
		}
		return value, nil
	})
}

// configError is printed by itself, since kong would attribute it to whichever flag it was
// resolving.
type configError struct{ error }

// settingsOf lists the flags that a config file may set: those of serve, and the global ones that
// have an environment variable.
func settingsOf(root *kong.Node) (flags []*kong.Flag) {
	for _, flag := range root.Flags {
		if len(flag.Envs) > 0 && flag.Name != configFlag {
			flags = append(flags, flag)
		}
	}
	serve := slices.IndexFunc(root.Children, func(n *kong.Node) bool { return n.Name == "serve" })
	return append(flags, root.Children[serve].Flags...)
}

// readConfig validates the whole file, whichever command runs. It returns the values in
// command-line form.
func readConfig(path string, settings []*kong.Flag) (map[*kong.Flag]string, error) {
	values := map[*kong.Flag]string{}
	if path == "" {
		return values, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	var file map[string]any
	layout, err := toml.Decode(string(text), &file)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		if flag, _ := findSetting(settings, syntax.LastKey); flag != nil && flag.Tag.Has("secret") {
			syntax.Message = "give it once, in quotes" // the parser's message may quote part of the secret
		}
		return nil, fmt.Errorf("%s, line %d: %s", path, syntax.Position.Line, strings.TrimPrefix(syntax.LastKey+": "+syntax.Message, ": "))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}

	var mistakes []error
	for _, key := range layout.Keys() {
		if len(key) > 1 || layout.Type(key...) == "Hash" {
			err = errors.New("is not an option; the file has no tables")
		} else {
			err = readSetting(values, settings, key[0], file[key[0]])
		}
		if err != nil {
			mistakes = append(mistakes, fmt.Errorf("%s: %s: %w", path, key, err))
		}
	}
	return values, errors.Join(mistakes...)
}

// findSetting returns the flag for a config key. inFile means that the key is a secret's NAME-file
// form.
func findSetting(settings []*kong.Flag, key string) (flag *kong.Flag, inFile bool) {
	for _, flag := range settings {
		if key == flag.Name || key == flag.Name+"-file" && flag.Tag.Has("secret") {
			return flag, key != flag.Name
		}
	}
	return nil, false
}

func readSetting(values map[*kong.Flag]string, settings []*kong.Flag, key string, value any) error {
	flag, inFile := findSetting(settings, key)
	if flag == nil {
		meant := strings.NewReplacer("_", "-", "pith_", "").Replace(strings.ToLower(key))
		if flag, _ := findSetting(settings, meant); flag != nil {
			return fmt.Errorf("is not an option; write %s", meant)
		}
		return errors.New("is not an option; pith serve --help lists them")
	}
	if _, twice := values[flag]; twice {
		return fmt.Errorf("set %s or %[1]s-file, not both", flag.Name)
	}
	text, err := asTyped(flag, value)
	if err == nil && inFile {
		text, err = readSecret(text)
	}
	if err != nil {
		return err
	}
	if flag.Enum != "" && !flag.IsSlice() && !flag.EnumMap()[text] {
		return fmt.Errorf("must be one of %s", strings.Join(flag.EnumSlice(), ", "))
	}
	values[flag] = text
	scan := kong.Scan().PushTyped(text, kong.FlagValueToken)
	return flag.Mapper.Decode(&kong.DecodeContext{Value: flag.Value, Scan: scan}, reflect.New(flag.Target.Type()).Elem())
}

// asTyped converts a TOML value to its command-line form.
func asTyped(flag *kong.Flag, value any) (string, error) {
	switch value := value.(type) {
	case string:
		return value, nil
	case int64, float64:
		if flag.Target.Kind() != reflect.String && !flag.IsSlice() {
			return fmt.Sprint(value), nil
		}
	case bool:
		if flag.IsBool() {
			return fmt.Sprint(value), nil
		}
	case []any:
		var items []string
		for _, item := range value {
			if text, ok := item.(string); ok {
				items = append(items, text)
			}
		}
		if flag.IsSlice() && len(items) == len(value) {
			return kong.JoinEscaped(items, flag.Tag.Sep), nil
		}
	}
	return "", fmt.Errorf("must be %s", kindOf(flag))
}

func kindOf(flag *kong.Flag) string {
	switch _, named := flag.Target.Interface().(fmt.Stringer); {
	case flag.IsBool():
		return "true or false"
	case flag.IsSlice():
		return "a list of texts in quotes"
	case !named && (flag.Target.CanInt() || flag.Target.CanFloat()):
		return "a number"
	}
	return "text in quotes"
}

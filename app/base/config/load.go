package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"
)

const envPrefix = "PURSER_"

// Variables with the prefix that are not settings: the bridge's token, and
// those that Kubernetes adds for a service named purser.
var foreignVariables = []string{"PURSER_TOKEN", "PURSER_PORT", "PURSER_SERVICE_"}

// Load lays the file at path, if one is named, and then the PURSER_ variables
// in environ over the defaults. Any fault names its key.
func Load(defaults, path string, environ []string) (Config, error) {
	settings := viper.New()
	if err := merge(settings, []byte(defaults)); err != nil {
		return Config{}, fmt.Errorf("default settings: %w", err)
	}
	known := settings.AllKeys()
	if path != "" {
		if err := mergeFile(settings, known, path); err != nil {
			return Config{}, fmt.Errorf("config file %s: %w", path, err)
		}
	}
	if err := applyEnvironment(settings, known, environ); err != nil {
		return Config{}, err
	}

	var config Config
	err := settings.UnmarshalExact(&config, viper.DecodeHook(convertText), func(decoder *mapstructure.DecoderConfig) {
		decoder.TagName, decoder.WeaklyTypedInput = "yaml", false
	})
	if err != nil {
		if cause, ok := errors.AsType[*mapstructure.DecodeError](err); ok {
			err = fmt.Errorf("%s: %w", cause.Name(), cause.Unwrap())
		}
		return Config{}, fmt.Errorf("setting %w", err)
	}
	if err := config.check(); err != nil {
		return Config{}, err
	}
	return config, nil
}

func merge(settings *viper.Viper, text []byte) error {
	var values map[string]any
	if err := parseYAML(text, &values); err != nil {
		return err
	}
	return settings.MergeConfigMap(values)
}

func mergeFile(settings *viper.Viper, known []string, path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	file := viper.New()
	if err := merge(file, text); err != nil {
		return err
	}
	for _, key := range slices.Sorted(slices.Values(file.AllKeys())) {
		value := file.Get(key)
		isSection := slices.ContainsFunc(known, func(k string) bool { return strings.HasPrefix(k, key+".") })
		switch {
		case isSection && value != nil:
			return fmt.Errorf("%s is a section: put its keys on the lines below it, indented", key)
		case !isSection && !slices.Contains(known, key):
			return fmt.Errorf("%s is not a setting%s", key, suggest(key, known))
		case value != nil: // a key left empty keeps its default
			settings.Set(key, value)
		}
	}
	return nil
}

func applyEnvironment(settings *viper.Viper, known, environ []string) error {
	names := make([]string, len(known))
	for i, key := range known {
		names[i] = envPrefix + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
	}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		isForeign := slices.ContainsFunc(foreignVariables, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		if !strings.HasPrefix(name, envPrefix) || isForeign || value == "" {
			continue
		}
		i := slices.Index(names, name)
		if i < 0 {
			return fmt.Errorf("the variable %s is not a setting%s", name, suggest(name, names))
		}
		settings.Set(known[i], value)
	}
	return nil
}

// suggest offers the known name that shares the most of its start and end with name.
func suggest(name string, known []string) string {
	best, bestScore := "", len(name)*2/3
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		shortest, start, end := min(len(name), len(candidate)), 0, 0
		for start < shortest && name[start] == candidate[start] {
			start++
		}
		for start+end < shortest && name[len(name)-1-end] == candidate[len(candidate)-1-end] {
			end++
		}
		if start+end >= bestScore {
			best, bestScore = "; did you mean "+candidate+"?", start+end+1
		}
	}
	return best
}

package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

var tabIndent = regexp.MustCompile(`(?m)^ *\t[ \t]*[^#\s]`)

// parseYAML keeps every value as the text that was typed, so that YAML's
// guesses (0100 is 64, 1.10 is 1.1) never reach a setting.
func parseYAML(text []byte, into any) error {
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); err != nil {
		if errors.Is(err, io.EOF) {
			return nil
		}
		if at := tabIndent.FindIndex(text); at != nil {
			return fmt.Errorf("line %d is indented with a tab, and YAML needs spaces", bytes.Count(text[:at[0]], []byte("\n"))+1)
		}
		return err
	}
	var rest any
	if err := decoder.Decode(&rest); rest != nil || err != nil && !errors.Is(err, io.EOF) {
		return errors.New("the settings after the second --- line would be ignored; remove that line")
	}
	keepAsText(&document)
	return document.Decode(into)
}

func keepAsText(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" && node.Tag != "!!merge" {
		node.Tag = "!!str"
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			// Folding case here makes "Listen" beside "listen" a duplicate, not a coin toss.
			child.Value = strings.ToLower(child.Value)
		}
		keepAsText(child)
	}
}

// convertText turns typed text into a setting's own type.
func convertText(_, to reflect.Type, value any) (any, error) {
	text, isText := value.(string)
	if !isText {
		return value, nil
	}
	text = strings.TrimSpace(text)
	switch {
	case to == reflect.TypeFor[time.Duration]():
		return parseDuration(text)
	case to == reflect.TypeFor[slog.Level]():
		var level slog.Level
		if level.UnmarshalText([]byte(text)) != nil {
			return nil, fmt.Errorf("%q must be debug, info, warn or error", text)
		}
		return level, nil
	case to.Kind() == reflect.Int:
		number, err := strconv.Atoi(text)
		if err != nil {
			return nil, fmt.Errorf("%q must be a whole number", text)
		}
		return number, nil
	case to.Kind() == reflect.Bool:
		return parseSwitch(text)
	case to.Kind() == reflect.Slice:
		if !strings.HasPrefix(text, "[") {
			text = "[" + text + "]"
		}
		var list []any
		err := parseYAML([]byte(text), &list)
		return list, err
	}
	return text, nil
}

func parseDuration(text string) (time.Duration, error) {
	spelled, scale := strings.ToLower(strings.ReplaceAll(text, " ", "")), time.Duration(1)
	if days, ok := strings.CutSuffix(spelled, "d"); ok {
		spelled, scale = days+"h", 24
	}
	const century = 100 * 365 * 24 * time.Hour
	duration, err := time.ParseDuration(spelled)
	if err != nil || duration < 0 || duration > century/scale {
		return 0, fmt.Errorf("%q must be a duration with a unit, such as 30s, 15m, 24h or 30d", text)
	}
	return duration * scale, nil
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q must be true or false", text)
}

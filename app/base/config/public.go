package config

import (
	"fmt"
	"reflect"
	"strings"
	"time"
)

// Setting is one key, with its value as it would be typed.
type Setting struct{ Key, Value string }

// Public lists the limits and windows that an integrator must know. None is a secret.
func (c *Config) Public() []Setting {
	var public []Setting
	for _, section := range []struct {
		name  string
		value any
	}{{"approval", c.Approval}, {"limits", c.Limits}, {"browser_pay", c.BrowserPay}, {"oauth", c.OAuth}} {
		for field, value := range reflect.ValueOf(section.value).Fields() {
			key := section.name + "." + field.Tag.Get("yaml")
			switch value := value.Interface().(type) {
			case time.Duration:
				public = append(public, Setting{key, spell(value)})
			case []string:
				public = append(public, Setting{key, strings.Join(value, ", ")})
			case int, bool, string:
				public = append(public, Setting{key, fmt.Sprint(value)})
			}
		}
	}
	return public
}

func spell(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d > day && d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d > 0 && d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d > 0 && d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return d.String()
}

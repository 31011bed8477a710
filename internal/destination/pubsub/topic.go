package pubsub

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/hookline/hookline/internal/destination/rest"
	"github.com/hookline/hookline/internal/pattern"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const defaultEndpoint = "https://pubsub.googleapis.com"

var (
	// topicPattern takes a topic's id alone, or either of the longer names that Google's console shows.
	topicPattern   = pattern.Lazy(`^(?:(?://pubsub\.googleapis\.com/)?projects/([^/]+)/topics/)?([A-Za-z][\w.~+%-]{2,254})$`)
	projectPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9.:-]*$`)
)

// parseTopic returns an empty project for a topic that names none.
func parseTopic(name string) (project, topic string, _ error) {
	parts := topicPattern().FindStringSubmatch(webhook.TrimInvisible(name))
	if parts == nil || strings.HasPrefix(parts[2], reservedPrefix) || parts[1] != "" && !projectPattern.MatchString(parts[1]) {
		return "", "", webhook.Invalid("topic", "must be a topic's name, as in projects/my-project/topics/events, or its id alone")
	}
	return parts[1], parts[2], nil
}

func parseEndpoint(endpoint string) (*url.URL, error) {
	u, err := rest.ParseURL(cmp.Or(endpoint, defaultEndpoint))
	if err != nil {
		return nil, webhook.Invalid("endpoint", "%v", err)
	}
	return u, nil
}

func publishURL(settings resource.Destination, key keyFile) (string, error) {
	project, topic, err := parseTopic(settings.Topic)
	if err != nil {
		return "", err
	}
	if project = cmp.Or(project, key.ProjectID); !projectPattern.MatchString(project) {
		return "", webhook.Invalid("topic", "must name its project, as in projects/my-project/topics/events, since the key file does not")
	}
	endpoint, err := parseEndpoint(settings.Endpoint)
	if err != nil {
		return "", err
	}
	return strings.TrimRight(endpoint.String(), "/") + "/v1/projects/" + project + "/topics/" + url.PathEscape(topic) + ":publish", nil
}

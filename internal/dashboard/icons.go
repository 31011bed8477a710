package dashboard

// icon returns the outline of an icon, as an SVG path in a square of 24.
func icon(name string) string { return icons[name] }

var icons = map[string]string{
	"account":   "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4 21c0-4 3-6 8-6s8 2 8 6",
	"alert":     "M12 3l10 18H2zM12 10v5M12 18v.1",
	"audit":     "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 7v5l3 2",
	"back":      "M15 6l-6 6l6 6",
	"bell":      "M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 21h4",
	"book":      "M12 6C10 4 6 4 3 5v14c3-1 7-1 9 1c2-2 6-2 9-1V5c-3-1-7-1-9 1v14",
	"callback":  "M9 4L4 9l5 5M4 9h10a5.5 5.5 0 0 1 0 11h-4",
	"catalog":   "M3 3h9l9 9l-9 9l-9-9zM8 8v.1",
	"chart":     "M4 3v17h17M9 16v-4M14 16V7M19 16v-6",
	"check":     "M4 13l5 5L20 7",
	"endpoint":  "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M3 12h18M12 3c5 5 5 13 0 18c-5-5-5-13 0-18",
	"event":     "M13 2L4 14h7l-1 8l10-12h-7z",
	"key":       "M3 16a5 5 0 1 0 10 0a5 5 0 1 0-10 0M11.5 12.5L21 3M17 7l3 3",
	"leave":     "M10 4H4v16h6M10 12h11M17 8l4 4l-4 4",
	"members":   "M5 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M2 21c0-4 3-6 7-6s7 2 7 6M17 4.5a4 4 0 0 1 0 7M19 15.5c2 1 3 3 3 5.5",
	"menu":      "M4 6h16M4 12h16M4 18h16",
	"plus":      "M12 5v14M5 12h14",
	"profile":   "M5 3h9l5 5v13H5zM14 3v5h5M9 13h6M9 17h6",
	"replay":    "M4 4v5h5M4.5 9a8.5 8.5 0 1 1-.5 5",
	"send":      "M21 3L3 10l8 3l3 8zM21 3L11 13",
	"settings":  "M3 7h10M19 7h2M3 17h2M11 17h10M13 7a3 3 0 1 0 6 0a3 3 0 1 0-6 0M5 17a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
	"source":    "M12 3v11M8 10l4 4l4-4M4 15v5h16v-5",
	"table":     "M3 5h18v14H3zM3 10h18M9 10v9",
	"workspace": "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
}

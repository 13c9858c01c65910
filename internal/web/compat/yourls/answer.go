package yourls

import (
	"cmp"
	"encoding/xml"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"pith/internal/web/compat"
)

var callbackName = regexp.MustCompile(`^[\w$.]*$`)

// answer has the members of every action's response. Those that can be present but empty are
// pointers.
type answer struct {
	XMLName    xml.Name `json:"-" xml:"root"`
	Status     string   `json:"status,omitempty" xml:"status,omitempty"`
	Code       *string  `json:"code,omitempty" xml:"code"`
	Message    string   `json:"message,omitempty" xml:"message,omitempty"`
	ErrorCode  *string  `json:"errorCode,omitempty" xml:"errorCode"`
	StatusCode string   `json:"statusCode,omitempty" xml:"statusCode,omitempty"`
	URL        *entry   `json:"url,omitempty" xml:"url"`
	Keyword    string   `json:"keyword,omitempty" xml:"keyword,omitempty"`
	Title      *string  `json:"title,omitempty" xml:"title"`
	ShortURL   string   `json:"shorturl,omitempty" xml:"shorturl,omitempty"`
	LongURL    string   `json:"longurl,omitempty" xml:"longurl,omitempty"`
	Link       *entry   `json:"link,omitempty" xml:"link"`
	Links      entries  `json:"links,omitempty" xml:"links,omitempty"`
	Stats      *totals  `json:"stats,omitempty" xml:"stats"`
	DBStats    *totals  `json:"db-stats,omitempty" xml:"db-stats"`
	Version    string   `json:"version,omitempty" xml:"version,omitempty"`
	DBVersion  string   `json:"db_version,omitempty" xml:"db_version,omitempty"`
	Callback   string   `json:"callback,omitempty" xml:"callback,omitempty"`

	// simple is the whole response for format=simple.
	simple string
}

// entry is a link. The shorturl action fills in Keyword and Date; other actions use ShortURL and
// Timestamp.
type entry struct {
	Keyword   string `json:"keyword,omitempty" xml:"keyword,omitempty"`
	ShortURL  string `json:"shorturl,omitempty" xml:"shorturl,omitempty"`
	URL       string `json:"url" xml:"url"`
	Title     string `json:"title" xml:"title"`
	Date      string `json:"date,omitempty" xml:"date,omitempty"`
	Timestamp string `json:"timestamp,omitempty" xml:"timestamp,omitempty"`
	IP        string `json:"ip" xml:"ip"` // always empty: Pith does not store it
	Clicks    int64  `json:"clicks" xml:"clicks"`
}

type totals struct {
	Links  int64 `json:"total_links" xml:"total_links"`
	Clicks int64 `json:"total_clicks" xml:"total_clicks"`
}

// entries are written in order, as members named link_1, link_2 and so on.
type entries []*entry

func entryName(i int) string { return "link_" + strconv.Itoa(i+1) }

func (list entries) MarshalJSON() ([]byte, error) {
	members := make([]string, len(list))
	for i, e := range list {
		members[i] = `"` + entryName(i) + `":` + compat.Encode(e)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

func (list entries) MarshalXML(out *xml.Encoder, start xml.StartElement) error {
	err := out.EncodeToken(start)
	for i, e := range list {
		err = cmp.Or(err, out.EncodeElement(e, xml.StartElement{Name: xml.Name{Local: entryName(i)}}))
	}
	return cmp.Or(err, out.EncodeToken(start.End()))
}

func refusal(status int, message string) answer {
	return answer{Message: message, ErrorCode: new(strconv.Itoa(status)), StatusCode: strconv.Itoa(status), simple: message}
}

func (c *call) send(a answer) {
	status, err := strconv.Atoi(a.StatusCode)
	if err != nil {
		status = http.StatusOK
	}
	if callbackName.MatchString(c.callback()) {
		a.Callback = c.callback()
	}
	switch cmp.Or(c.params.Get("format"), "xml") {
	case "json":
		c.Send(status, compat.JSONType, compat.Encode(a))
	case "jsonp":
		c.Send(status, "application/javascript; charset=utf-8", a.Callback+"("+compat.Encode(a)+")")
	case "xml":
		text, _ := xml.Marshal(a) // it holds only text and integers
		c.Send(status, "application/xml; charset=utf-8", xml.Header+string(text))
	default:
		c.Send(status, compat.TextType, a.simple)
	}
}

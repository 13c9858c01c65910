package click

// LinkSource is the source of a click that was not a scan.
const LinkSource = "link"

// Source returns QRSource or LinkSource.
func (v *Visit) Source() string {
	if v.Flags&Scanned != 0 {
		return QRSource
	}
	return LinkSource
}

package sky

// Flux is a flux density in jansky.
type Flux float64

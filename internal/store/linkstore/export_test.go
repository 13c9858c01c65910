package linkstore

func (s *Store) QueuedInserts() int { return s.inserts.Queued() }

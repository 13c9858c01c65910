package certs

// AwaitOrders returns once the orders that Maintain started have ended.
func (m *Manager) AwaitOrders() { m.orders.Wait() }

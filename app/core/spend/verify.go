package spend

import "purser/app/base/store"

// VerifyPayments checks each payment against its ledger entries and its refunds.
func VerifyPayments(tx *store.Tx) error {
	return store.Faults(tx, `
		SELECT format('payment %s is not what its entries and refunds come to', id) FROM (
			SELECT id, wallet_id, connection_id, amount AS reserved, amount * (status IN ('captured', 'released')) AS ended,
				charged, refunded, refunded AS credited, refunding FROM payments
			UNION ALL
			SELECT payment_id, wallet_id, connection_id, -amount * (kind = 'reserve'), -amount * (source = 'reserved'),
				-amount * ((target = 'payee') - (kind = 'adjust_down')), -amount * (kind = 'refund'), 0, 0
			FROM ledger WHERE kind NOT IN ('top_up', 'withdraw')
			UNION ALL
			SELECT payment_id, NULL, NULL, 0, 0, 0, 0, -amount * (status = 'credited'), -amount * (status = 'asked') FROM refunds)
		GROUP BY id
		HAVING sum(reserved) OR sum(ended) OR sum(charged) OR sum(refunded) OR sum(credited) OR sum(refunding)
			OR min(wallet_id) <> max(wallet_id) OR min(connection_id) <> max(connection_id)`)
}

// VerifyMandates checks each mandate's running totals against its payments. After
// a renewal, spent may also hold adjustments to earlier payments, so it has only bounds, as the 24-hour window does.
func VerifyMandates(tx *store.Tx) error {
	return store.Faults(tx, `
		SELECT format('the totals of mandate %s are not what its payments come to', coalesce(m.id, t.mandate_id))
		FROM (
			SELECT p.mandate_id, count(*) AS payments,
				sum(p.amount * (p.status NOT IN ('captured', 'released'))) AS reserved,
				sum(p.charged * coalesce(p.ended_at >= m.period_start, 1)) AS spent,
				sum(p.charged + coalesce(lowered.amount, 0)) AS captured
			FROM payments p LEFT JOIN mandates m ON m.id = p.mandate_id
			LEFT JOIN (SELECT payment_id, sum(amount) AS amount FROM ledger WHERE kind = 'adjust_down' GROUP BY payment_id) lowered ON lowered.payment_id = p.id
			GROUP BY p.mandate_id) t
		FULL JOIN mandates m ON m.id = t.mandate_id
		WHERE m.reserved IS NOT coalesce(t.reserved, 0) OR m.captured <> coalesce(t.captured, 0)
			OR m.spent NOT BETWEEN coalesce(t.spent, 0) AND iif(m.period_start IS NULL, coalesce(t.spent, 0), m.captured)
			OR m.kind <> 'standing' AND t.payments > 1
			OR m.kind = 'standing' AND m.captured > 0 AND NOT (
				SELECT max(minute) IS m.last_minute AND min(captured_before) IS 0 AND max(captured_before) < m.captured
				FROM mandate_minutes WHERE mandate_id = m.id)`)
}

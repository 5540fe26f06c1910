select * from shared.summed_pairs

-- `texts`, with the `words` of each in place of its `text`.
select
    * exclude (runs, unspaced),
    -- In scripts without spaces a run is a whole phrase, so its overlapping pairs of characters stand in for words.
    case
        when not unspaced then runs
        else flatten(list_transform(runs, lambda run: case
            when run[1] = '#' or strlen(run) = length(run) then [run]
            else flatten(list_transform(
                [string_split(run, '')],
                lambda letters: list_transform(range(1, len(letters)), lambda n: letters[n] || letters[n + 1])
            ))
        end))
    end as words
from shared.word_runs

//! Finds the formula of the variables that gives a number in every build of a model.

use serde_json::Value;

pub struct Fit<'a> {
    pub names: Vec<String>,
    pub free: &'a [usize],
    /// The base, then one point for each free variable, then the rest.
    pub points: Vec<Vec<usize>>,
}

impl Fit<'_> {
    /// `samples` has one value for each point.
    pub fn value(&self, samples: &[&Value], wrap: &dyn Fn(String) -> String) -> Option<Value> {
        if samples.iter().all(|sample| *sample == samples[0]) {
            return Some(samples[0].clone());
        }
        let Some(first) = samples[0].as_array() else {
            let numbers: Vec<i64> =
                samples.iter().map(|sample| sample.as_i64()).collect::<Option<_>>()?;
            return self.formula(&numbers).map(|formula| wrap(formula).into());
        };
        let lists =
            samples.iter().map(|sample| sample.as_array().filter(|list| list.len() == first.len()));
        let lists: Vec<&Vec<Value>> = lists.collect::<Option<_>>()?;
        let entry =
            |index| self.value(&Vec::from_iter(lists.iter().map(|list| &list[index])), wrap);
        (0..first.len()).map(entry).collect()
    }

    /// factor · (a product of variables) + offset
    fn formula(&self, numbers: &[i64]) -> Option<String> {
        let moved: Vec<usize> =
            (1..=self.free.len()).filter(|&point| numbers[point] != numbers[0]).collect();
        let used = || moved.iter().map(|point| self.free[point - 1]);
        let product = |point: usize| {
            used().try_fold(1i64, |all, index| {
                all.checked_mul(self.points[point][index].try_into().ok()?)
            })
        };
        let first = *moved.first()?;
        let factor =
            numbers[first].checked_sub(numbers[0])?.checked_div(product(first)? - product(0)?)?;
        let offset_at =
            |point: usize| numbers[point].checked_sub(factor.checked_mul(product(point)?)?);
        let offset = offset_at(0)?;
        if (1..numbers.len()).any(|point| offset_at(point) != Some(offset)) {
            return None;
        }
        let factors = (factor != 1).then(|| factor.to_string()).into_iter();
        let text = Vec::from_iter(factors.chain(used().map(|index| self.names[index].clone())))
            .join(" * ");
        Some(if offset == 0 { text } else { format!("{text} + {offset}").replace("+ -", "- ") })
    }
}
